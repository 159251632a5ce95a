import { readCredentials } from "../../../../operator/setup/keystone/credentials";

const wanted = { service: "spark", user: "spark", roles: [], adminSecret: "admin-keys", userSecret: "user-keys" };
const least = {
  ADMIN_OS_AUTH_URL: "https://keystone",
  ADMIN_OS_USERNAME: "admin\n",
  ADMIN_OS_PASSWORD: " as typed ",
  ADMIN_OS_PROJECT_NAME: "admin",
  USER_OS_PASSWORD: "x",
  USER_OS_PROJECT_NAME: "service",
};
const read = (changes = {}) => readCredentials({ ...least, ...changes }, wanted);

test("names are trimmed, passwords are not, and the rest has defaults", () => {
  expect(read()).toMatchObject({
    admin: { name: "admin", password: " as typed ", domain: { id: "default" } },
    user: { name: "spark" },
  });
});

test.each(["", "/", "/v3", "/v3/"])("the URL may end in %j", (end) => {
  expect(read({ ADMIN_OS_AUTH_URL: `https://cloud/identity${end}` }).url).toBe("https://cloud/identity/v3");
});

test("an admin may have the system's scope", () => {
  expect(read({ ADMIN_OS_SYSTEM_SCOPE: "all", ADMIN_OS_PROJECT_NAME: "" }).adminScope).toEqual({
    system: { all: true },
  });
});

test("a bad key is named with its Secret", () => {
  expect(() => read({ USER_OS_PASSWORD: "" })).toThrow("the Secret user-keys has no OS_PASSWORD");
  expect(() => read({ ADMIN_OS_AUTH_URL: "keystone:5000" })).toThrow("OS_AUTH_URL of the Secret admin-keys");
});
