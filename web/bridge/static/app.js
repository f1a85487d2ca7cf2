// Everything shown comes from a policy or a log, so it is only ever set as text.

/**
 * @template Result
 * @typedef {{result: Result | null, errors: string[], hint: string}} Reply
 */

/** @typedef {{yaml: string, notes: string[]}} Exported */

/**
 * @typedef {object} Previewed
 * @property {number} added
 * @property {number} allowed
 * @property {number} denied
 * @property {number} anomalies
 * @property {number} policy_events
 * @property {number} other
 * @property {number} duplicates
 * @property {number} rejected
 * @property {{error: string}[]} problems
 * @property {string[]} header
 * @property {string[][]} rows
 */

/** How long typing must pause, in milliseconds, before the text is converted. */
const pause = 150;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Spells out the characters that would hide or reorder text, such as a right-to-left override in a host name.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

/**
 * @param {string} tag
 * @param {...(string | Node)} content
 */
function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content.map((part) => (typeof part === "string" ? visible(part) : part)));
  return made;
}

/**
 * @param {"Error" | "Hint" | "Note" | "Rejected"} kind
 * @param {string[]} texts
 */
function messages(kind, texts) {
  return texts.map((text) => {
    const item = element("li", element("strong", kind), " ", text);
    item.className = kind.toLowerCase();
    return item;
  });
}

/** @param {Reply<unknown>} reply */
function failures({ errors, hint }) {
  return [...messages("Error", errors), ...messages("Hint", hint ? [hint] : [])];
}

/** @param {string} text */
function showExport(text) {
  /** @type {Reply<Exported>} */
  const reply = JSON.parse(signoff.exportPolicy(text));
  byId("yaml").textContent = reply.result?.yaml ?? "";
  byId("policy-messages").replaceChildren(...failures(reply), ...messages("Note", reply.result?.notes ?? []));
}

/** @param {Previewed} p */
function describeCounts(p) {
  const shown = p.rows.length < p.added ? ` The first ${p.rows.length} are shown.` : "";
  return (
    `Would record ${p.added}. Allowed: ${p.allowed}, denied: ${p.denied}, anomalies: ${p.anomalies}, ` +
    `policy: ${p.policy_events}, other: ${p.other}. Duplicates: ${p.duplicates}, rejected: ${p.rejected}.${shown}`
  );
}

/** @param {Previewed} preview */
function tableParts({ header, rows }) {
  const body = rows.map((row) => {
    const cells = row.map((text, i) => {
      const cell = element("td", text);
      cell.dataset.label = header[i];
      return cell;
    });
    const line = element("tr", ...cells);
    line.classList.toggle("alert", row[header.indexOf("OUTCOME")] === "denied" || row[header.indexOf("KIND")] === "anomaly");
    return line;
  });
  return [element("thead", element("tr", ...header.map((name) => element("th", name)))), element("tbody", ...body)];
}

/** @param {string} text */
function showPreview(text) {
  /** @type {Reply<Previewed>} */
  const reply = JSON.parse(signoff.previewImport(text));
  const preview = reply.result;
  const rejected = preview?.problems.map((problem) => problem.error) ?? [];
  byId("counts").textContent = preview ? describeCounts(preview) : "";
  byId("log-messages").replaceChildren(...failures(reply), ...messages("Rejected", rejected));
  byId("records").replaceChildren(...(preview?.rows.length ? tableParts(preview) : []));
}

/**
 * Says that the program is gone, and takes down results that no longer follow from the text beside them.
 * @param {unknown} error
 */
function fail(error) {
  for (const id of ["yaml", "policy-messages", "counts", "log-messages", "records"]) {
    byId(id).replaceChildren();
  }
  byId("state").textContent = `signoff is not running (${error}). Reload the page.`;
}

/**
 * @param {string} id of a text area
 * @param {(text: string) => void} show
 */
function follow(id, show) {
  const input = /** @type {HTMLTextAreaElement} */ (byId(id));
  const update = () => {
    try {
      show(input.value);
    } catch (error) {
      fail(error);
    }
  };
  let timer = 0;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, pause);
  });
  update();
}

try {
  const go = new Go();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("signoff.wasm"), go.importObject);
  void go.run(instance); // sets the global signoff before it first waits, and never ends
  byId("state").textContent = "";
  follow("policy", showExport);
  follow("log", showPreview);
} catch (error) {
  fail(error);
}
