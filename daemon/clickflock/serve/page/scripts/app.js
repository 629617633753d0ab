// The page's state, and the loop that fetches it and draws it.

const POLL_EVERY = 3000;
const SLOW_EVERY = 12000;

const view = {
  connection: "connecting", // or "up", "down", "token"
  fault: null,
  heardAt: null,
  status: null,
  site: null,
  live: null,
  // Chosen in the address: #model/cluster/other cluster.
  model: null,
  opened: [],
  // The model that `listing` and `history` are of.
  shown: null,
  listing: null,
  history: null,
  readings: [],
  traces: [],
  details: [],
  renaming: false,
  renameFault: null,
  highlighted: null,
  range: "history",
  cursor: null,
};

let pollTimer = 0;
let pollRound = 0;
let slowAt = -Infinity;

function start() {
  addEventListener("hashchange", followAddress);
  document.addEventListener("visibilitychange", poll);
  document.getElementById("detail").addEventListener("close", () => view.opened.length && go(view.shown));
  followAddress();
}

function followAddress() {
  const [model, ...ids] = location.hash.slice(1).split("/");
  // On the way from one cluster to another, the first stays on show until the second has come.
  update({ model, opened: ids.slice(0, 2).map(Number), details: ids.length ? view.details : [], renaming: false });
  poll();
}

function go(model, ...ids) {
  location.hash = [model, ...ids].join("/");
}

function update(changes) {
  Object.assign(view, changes);
  if (view.site) assignSymbols(view.site);
  show(document.getElementById("page"), pageView());
  showDetail();
}

/** Fetch everything that is on show. A newer round overrides one that is still under way. */
async function poll() {
  clearTimeout(pollTimer);
  if (lacksToken()) return update({ connection: "token" });
  if (document.hidden && view.status) return;
  const round = ++pollRound;
  const changes = await fetchAll().catch(failure);
  if (round !== pollRound) return;
  if (changes.history) slowAt = performance.now();
  update(changes);
  if (!IS_REPORT && view.connection !== "token") pollTimer = setTimeout(poll, POLL_EVERY);
}

async function fetchAll() {
  const status = await ask("status");
  const shown = Object.hasOwn(status.models, view.model) ? view.model : Object.keys(status.models)[0];
  const [site, listing, live] = await Promise.all([ask("site"), ask(`models/${shown}/clusters`), ask("live")]);
  const ids = idsOf(listing);
  const opened = view.opened.filter((id) => ids.includes(id));
  const changed = shown !== view.shown || String(ids) !== String(idsOf(view.listing));
  const [details, slow] = await Promise.all([
    Promise.all(opened.map((id) => ask(`models/${shown}/clusters/${id}`))),
    changed || performance.now() - slowAt > SLOW_EVERY ? fetchSlow(shown) : {},
    followSession(),
  ]);
  return { connection: "up", fault: null, heardAt: Date.now(), status, site, live, shown, listing, details, ...slow };
}

async function fetchSlow(model) {
  const paths = [`models/${model}/history`, "traces", "live?past=true"];
  const [history, traces, live] = await Promise.all(paths.map((path) => ask(path)));
  return { history, traces, readings: live?.past ?? [] };
}

function failure(error) {
  if (error.status === 401) return { connection: "token", fault: "That token was refused." };
  // A cluster can go between two requests; the next round will know.
  if (error.status === 404 && view.status) return {};
  return { connection: "down", fault: error instanceof Refusal ? error.message : null };
}

function idsOf(listing) {
  return listing?.clusters.map((cluster) => cluster.id).sort();
}

function clusterById(id) {
  return view.listing.clusters.find((cluster) => cluster.id === Number(id));
}
