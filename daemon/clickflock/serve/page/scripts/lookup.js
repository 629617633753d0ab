// One visit, and how its membership moves page by page.

const MEMBERSHIP_COLUMNS = 4;
const MOST_TYPED_PAGES = 30;

// `source` is "example", "active", "visitor" or "pages".
const lookup = { source: "example", turn: 0, sessionId: null, trace: null, fault: null };

function lookUp() {
  const sources = { example: "An example" };
  if (view.live?.session_ids.length || lookup.source === "active") sources.active = "An active visit";
  if (view.site.timed) sources.visitor = "A visitor";
  if (!IS_REPORT) sources.pages = "Pages of my own";
  const isExample = lookup.source === "example";
  const trace = isExample ? view.traces[lookup.turn % view.traces.length] : lookup.trace;
  const forms = { visitor: visitorForm, pages: pagesForm };
  return h(
    "section.block.lookup",
    h("header", h("h2", "Follow one visit"), !IS_REPORT && choices("Visit", sources, lookup.source, chooseSource)),
    forms[lookup.source]?.() ?? anotherButton(),
    lookup.fault && h("p.fault", { role: "alert" }, lookup.fault),
    trace && traceView(trace),
  );
}

function anotherButton() {
  const hint = lookup.source === "active" ? "It grows as the visitor goes on." : "It is a real, finished one.";
  const onclick = () => chooseSource(lookup.source, lookup.turn + 1);
  const text = `After each page, how likely the visit is to be of each kind. ${hint}`;
  return h("div.row", h("button.another", { onclick }, "Show another"), h("p.hint", text));
}

function chooseSource(source, turn = 0) {
  const ids = view.live?.session_ids ?? [];
  const sessionId = source === "active" ? ids[turn % ids.length] : null;
  Object.assign(lookup, { source, turn, sessionId, trace: null, fault: null });
  followSession().then(() => update({}));
}

/** Fetch the session on show again. Once it is gone, its last trace stays. */
async function followSession() {
  const id = lookup.sessionId;
  if (!id) return;
  const changes = await ask(`sessions/${encodeURIComponent(id)}/trace`).then(
    (trace) => ({ trace }),
    (error) => (error.status === 404 ? { sessionId: null, fault: !lookup.trace && "That visit is over." } : {}),
  );
  if (id === lookup.sessionId) Object.assign(lookup, changes);
}

function lookUpForm(id, fields, action, find) {
  const onsubmit = async (event) => {
    event.preventDefault();
    Object.assign(lookup, { sessionId: null, trace: null, fault: null });
    try {
      await find(Object.fromEntries([...new FormData(event.target)].map(([name, text]) => [name, text.trim()])));
    } catch (error) {
      lookup.fault = error.status === 404 ? "That visitor has no open visit." : `No answer: ${error.message}.`;
    }
    update({});
  };
  const field = ([name, [text, placeholder]]) =>
    h("label", text, h("input", { name, placeholder, autocomplete: "off", spellcheck: "false" }));
  return h("form.row", { id, onsubmit }, Object.entries(fields).map(field), h("button.primary", action));
}

function visitorForm() {
  const fields = {
    client: ["Address", "203.0.113.7"],
    user_agent: ["User agent", navigator.userAgent],
    visitor: ["Or cookie or user value", ""],
  };
  return lookUpForm("by-visitor", fields, "Look up", async (who) => {
    lookup.sessionId = (await ask("session", "POST", who)).id;
    await followSession();
  });
}

function pagesForm() {
  const fields = { pages: ["Pages in order, with spaces between", view.listing.clusters[0].typical_path.join(" ")] };
  return lookUpForm("by-pages", fields, "Classify", async ({ pages }) => {
    const typed = (pages || fields.pages[1]).split(/\s+/).slice(0, MOST_TYPED_PAGES);
    const { sessions } = await ask("classify", "POST", { sessions: typed.map((_, last) => typed.slice(0, last + 1)) });
    const step = ({ categories, models }) => ({
      category: categories.at(-1),
      memberships: Object.fromEntries(Object.entries(models).map(([name, model]) => [name, model.memberships])),
    });
    lookup.trace = { page_views: typed.length, steps: sessions.map(step) };
  });
}

function traceView({ page_views, steps }) {
  const membership = (step, { id }) => step.memberships[view.shown]?.[id] ?? 0;
  const peak = (cluster) => Math.max(...steps.map((step) => membership(step, cluster)));
  const weight = (cluster) => peak(cluster) + membership(steps.at(-1), cluster);
  const columns = view.listing.clusters
    .toSorted((a, b) => weight(b) - weight(a))
    .filter((cluster, rank) => rank < MEMBERSHIP_COLUMNS && (rank < 2 || peak(cluster) >= 0.01));
  const row = (step, index) => [
    h("span.label", h("small.ordinal", page_views - steps.length + index + 1), label(step.category, 34)),
    ...columns.map((cluster) => {
      const part = membership(step, cluster);
      return barCell(part < 0.001 ? 0 : part, part < 0.5 && "other");
    }),
  ];
  return h("div.scroller.trace", table(columns.map((cluster) => cluster.name), steps.map(row)));
}
