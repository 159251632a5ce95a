import { Fatal, type WantedUser } from "../../api/install/keystone-contract";

export type Environment = Readonly<Record<string, string | undefined>>;
export type DomainRef = { readonly id: string } | { readonly name: string };

export interface Login {
  readonly name: string;
  readonly domain: DomainRef;
  readonly password: string;
}

export interface Credentials {
  /** Keystone's URL, ending in /v3. */
  readonly url: string;
  readonly admin: Login;
  readonly adminScope: object;
  readonly user: Login;
  readonly project: { readonly name: string; readonly domain: DomainRef };
}

/** Reads the keys of one Secret, which reach the pod as environment variables with a prefix. */
class Keys {
  constructor(
    private readonly environment: Environment,
    private readonly prefix: string,
    private readonly secret: string,
  ) {}

  /** Trims the value, because a Secret made from a file often ends in a line break. A password is never trimmed. */
  optional(key: string): string | undefined {
    const value = this.environment[this.prefix + key];
    return (key === "OS_PASSWORD" ? value : value?.trim()) || undefined;
  }

  required(key: string): string {
    const value = this.optional(key);
    if (!value) throw new Fatal(`the Secret ${this.secret} has no ${key}: add that key`);
    return value;
  }

  domain(stem: "OS_USER" | "OS_PROJECT"): DomainRef {
    const name = this.optional(`${stem}_DOMAIN_NAME`);
    const id = this.optional(`${stem}_DOMAIN_ID`) ?? this.optional("OS_DEFAULT_DOMAIN") ?? "default";
    return name ? { name } : { id };
  }

  login(name: string): Login {
    return { name, domain: this.domain("OS_USER"), password: this.required("OS_PASSWORD") };
  }

  project(): Credentials["project"] {
    return { name: this.required("OS_PROJECT_NAME"), domain: this.domain("OS_PROJECT") };
  }

  scope(): object {
    if (this.optional("OS_SYSTEM_SCOPE")) return { system: { all: true } };
    const id = this.optional("OS_PROJECT_ID");
    return { project: id ? { id } : this.project() };
  }

  url(): string {
    const url = URL.parse(this.required("OS_AUTH_URL"));
    // The value is not shown, as it may hold a password.
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new Fatal(`OS_AUTH_URL of the Secret ${this.secret} is not a plain URL: write https://HOST:5000/v3`);
    return `${url.origin}${url.pathname.replace(/(\/v3)?\/*$/, "")}/v3`;
  }
}

export function readCredentials(environment: Environment, wanted: WantedUser): Credentials {
  const admin = new Keys(environment, "ADMIN_", wanted.adminSecret);
  const user = new Keys(environment, "USER_", wanted.userSecret);
  return {
    url: admin.url(),
    admin: admin.login(admin.required("OS_USERNAME")),
    adminScope: admin.scope(),
    user: user.login(user.optional("OS_USERNAME") ?? wanted.user),
    project: user.project(),
  };
}
