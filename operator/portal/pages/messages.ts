// The pages that say only one thing.
import { html } from "hono/html";
import type { Attempt } from "../data/views";
import type { Refusal } from "../http/refusal";
import { layout, type Html, type Site } from "./layout";
import { badge } from "./parts";

function messagePage(site: Site, title: string, content: Html): Html {
  return layout(
    site,
    { title },
    html`<div class="alone">
      <h1>${title}</h1>
      ${content}
    </div>`,
  );
}

export function refusalPage(site: Site, { title, message, job }: Refusal): Html {
  const [href, text] = job
    ? [site.addresses.job(job), "The job's page and log"]
    : [site.addresses.page("/"), "All jobs"];
  return messagePage(
    site,
    title,
    html`<p>${message}</p>
      <a class="button" href="${href}">${text}</a>`,
  );
}

export function loggedOutPage(site: Site): Html {
  return messagePage(
    site,
    "You are logged out",
    html`<a class="button primary" href="${site.addresses.page("/")}">Log in</a>`,
  );
}

export function waitingPage(site: Site, attempt: Attempt, awaited: "driver" | "history"): Html {
  const { name, state, message } = attempt;
  const [title, text] =
    awaited === "driver"
      ? ["Waiting for Spark", "The Spark UI opens here as soon as the driver serves it."]
      : [
          "Waiting for the history server",
          "The run's history opens here as soon as the server has read its event log.",
        ];
  return messagePage(
    site,
    title,
    html`<p><a href="${site.addresses.job(attempt)}">${name}</a> ${badge(state)}</p>
      ${message && html`<pre class="notice warning">${message}</pre>`}
      <p class="muted">${state === "SUSPENDED" && "The job's page has the command that resumes it."} ${text}</p>`,
  );
}
