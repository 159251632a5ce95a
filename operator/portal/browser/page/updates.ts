// Patches the page to match the server's, and leaves alone what the user has selected, focused or unfolded.
import { Idiomorph } from "idiomorph";
import { byId, nextTurn } from "./dom";
import { ask, Outage, parsePage, reportFailure, reportSuccess } from "./outage";
import { showTimes } from "./times";

const INTERVAL_MS = 3000;
const TIME_LIMIT_MS = 10_000;

/** Fires on the document after each update. */
export const UPDATE = "update";

const scriptOf = (page: Document): string | null | undefined => page.querySelector("script")?.getAttribute("src");

export async function keepUpToDate(): Promise<never> {
  for (;;) {
    await nextTurn(INTERVAL_MS);
    await update().then(
      () => reportSuccess("page"),
      (error) => reportFailure("page", error),
    );
  }
}

async function update(): Promise<void> {
  const page = parsePage(await (await ask(location.href, AbortSignal.timeout(TIME_LIMIT_MS))).text());
  const fresh = page.getElementById("live");
  // Another version's markup may not fit this script and its styles.
  if (!fresh || scriptOf(page) !== scriptOf(document)) throw new Outage("The portal has changed.", undefined, "Reload");
  showTimes(fresh);
  const restorePlace = rememberPlace();
  void Idiomorph.morph(byId("live"), fresh, {
    callbacks: { beforeAttributeUpdated: (name) => name !== "open" },
  });
  void Idiomorph.morph(byId("operator"), page.getElementById("operator"));
  restorePlace();
  document.dispatchEvent(new Event(UPDATE));
}

/** A browser drops the focus and the selection from a node that is moved, and the selection from a changed text. */
function rememberPlace(): () => void {
  const focused = document.activeElement;
  const selection = getSelection()!;
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = selection;
  const within = (node: Node, offset: number): number =>
    Math.min(offset, node instanceof Text ? node.length : node.childNodes.length);
  return () => {
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
    if (isCollapsed || !anchorNode?.isConnected || !focusNode?.isConnected) return;
    const now = [selection.anchorNode, selection.anchorOffset, selection.focusNode, selection.focusOffset];
    // Setting even the same selection would end a drag that is under way.
    if ([anchorNode, anchorOffset, focusNode, focusOffset].every((each, index) => each === now[index])) return;
    selection.setBaseAndExtent(anchorNode, within(anchorNode, anchorOffset), focusNode, within(focusNode, focusOffset));
  };
}
