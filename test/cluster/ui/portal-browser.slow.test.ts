import { followJobInPortal } from "../../support/portal-journey";

// Here the driver and the history server have routes of their own too, so the portal must move their links.
test("a user follows a job on Spark 4.1 through the portal's Ingress", () => followJobInPortal("4.1.2"), 600_000);
