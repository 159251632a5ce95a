// Each step reads first and writes only what is missing, so a second run changes nothing.
import { Fatal, type WantedUser } from "../../api/install/keystone-contract";
import { say } from "../lib/script";
import { Keystone, type Entity } from "./client";
import type { Credentials, DomainRef } from "./credentials";

type Kind = "domain" | "project" | "user" | "role";

async function ensure(admin: Keystone, kind: Kind, identity: Record<string, string>, more = {}): Promise<Entity> {
  const found = await admin.get<Record<string, Entity[]>>(`${kind}s?${new URLSearchParams(identity).toString()}`);
  const [existing] = found[`${kind}s`]!;
  // Someone disabled the entity on purpose, and a deployment should not undo that.
  if (existing?.enabled === false) throw new Fatal(`the ${kind} ${existing.name} is disabled: enable it in Keystone`);
  if (existing) return existing;
  const { text } = await admin.call("POST", `${kind}s`, { body: { [kind]: { ...identity, ...more } } });
  say(`created the ${kind} ${identity.name}`);
  return (JSON.parse(text) as Record<Kind, Entity>)[kind];
}

async function domainId(admin: Keystone, domain: DomainRef): Promise<string> {
  return "id" in domain ? domain.id : (await ensure(admin, "domain", domain)).id;
}

async function grant(admin: Keystone, project: Entity, user: Entity, name: string): Promise<void> {
  const role = await ensure(admin, "role", { name });
  const path = `projects/${project.id}/users/${user.id}/roles/${role.id}`;
  if ((await admin.call("HEAD", path, { tolerate: 404 })).status !== 404) return;
  await admin.call("PUT", path);
  say(`granted the role ${name} in the project ${project.name}`);
}

export async function ensureUser(credentials: Credentials, wanted: WantedUser): Promise<void> {
  const { url, user: login } = credentials;
  const anonymous = new Keystone(url);
  const token = await anonymous.logIn(credentials.admin, credentials.adminScope);
  if (!token)
    throw new Fatal(
      `Keystone refused the admin ${credentials.admin.name} (401 Unauthorized): check OS_PASSWORD, the user and the project in the Secret ${wanted.adminSecret}. There is no second try, which could lock the account`,
    );
  const admin = new Keystone(url, token.id);
  const description = `For the service ${wanted.service}`;
  const project = await ensure(admin, "project", {
    name: credentials.project.name,
    domain_id: await domainId(admin, credentials.project.domain),
  });
  const user = await ensure(
    admin,
    "user",
    { name: login.name, domain_id: await domainId(admin, login.domain) },
    { password: login.password, default_project_id: project.id, description },
  );
  if (user.id === token.user.id && login.password !== credentials.admin.password)
    throw new Fatal(`the Secret ${wanted.userSecret} would change the admin's own password: name another user in it`);
  for (const role of wanted.roles) await grant(admin, project, user, role);

  // Setting a password revokes the user's tokens even if it is unchanged, so try to log in with it first.
  const scope = { project: { id: project.id } };
  if (!(await anonymous.logIn(login, scope))) {
    // Enabling the user also resets the count of failed logins, which the login above has just increased.
    await admin.call("PATCH", `users/${user.id}`, { body: { user: { password: login.password, enabled: true } } });
    say(`set the password of ${user.name}`);
    if (!(await anonymous.logIn(login, scope)))
      throw new Fatal(`${user.name} gets 401 with its new password: check Keystone's rules on first use and on MFA`);
  }
  say(`${user.name} can log in to the project ${project.name} with the roles ${wanted.roles.join(", ")}`);
}
