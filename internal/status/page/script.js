// Names and errors are not trusted, so they only ever become text nodes.

const refreshMillis = 2000;
const timeoutMillis = 5000;
const historyMillis = 15 * 60 * 1000;
const rowLimit = 50;
const rowsAtOnce = 25;
const diagramLimit = 5;
const exceptionLimit = 3;

const base = location.pathname.replace(/\/?$/, '/');
const severity = {failing: 2, warning: 1, healthy: 0, starting: 0};
const titles = {healthy: 'Healthy', warning: 'Warning', failing: 'Failing', starting: 'Starting', stopping: 'Stopping', gone: 'Not answering'};

let report = null;
let samples = [];

const byId = id => document.getElementById(id);
const pause = millis => new Promise(resolve => setTimeout(resolve, millis));
const alphabetical = new Intl.Collator('en', {numeric: true}).compare;
const [whole, tenths] = [0, 1].map(maximumFractionDigits => new Intl.NumberFormat('en', {maximumFractionDigits}));
const number = n => n === null ? 'unknown' : (n < 10 ? tenths : whole).format(n);
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${number(Math.round(seconds / 86400))} days`;
}

// Until SQS has given its counts, only the messages in flight are known, and they are not the whole figure.
const counted = (figures, field) => figures.backlogState === 'unknown' ? null : figures[field];
const timeToDrain = ({trend, secondsToDrain}) => trend === 'draining' ? duration(secondsToDrain) : trend;

const ago = time => `${duration(Math.max(0, new Date(report.time) - new Date(time)) / 1000)} ago`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// update replaces only the nodes that differ, so that a text selection survives a refresh.
function update(parent, ...wanted) {
  wanted = wanted.flat().filter(Boolean).map(node => typeof node === 'string' ? new Text(node) : node);
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) update(old, [...node.childNodes]);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

// series returns one field of the samples, for a queue or summed over all of them.
function series(field, queue) {
  return samples.map(({time, queues}) => {
    const points = queue === undefined ? Object.values(queues) : Object.hasOwn(queues, queue) ? [queues[queue]] : [];
    return {time, value: points.reduce((sum, point) => sum + (point[field] ?? 0), 0)};
  });
}

const peak = points => Math.max(0, ...points.map(point => point.value));

// chartMillis is the period that the charts cover, which is shorter while the capture is young.
const chartMillis = () => Math.min(historyMillis, Math.max(60_000, new Date(report.time) - new Date(report.startedAt)));

function chart(points) {
  const end = points.at(-1)?.time, top = peak(points) || 1;
  const x = time => Math.max(0, 100 - 100 * (end - time) / chartMillis()).toFixed(1);
  const line = points.map(({time, value}) => `${x(time)},${(100 - 100 * value / top).toFixed(0)}`).join(' ');
  return svg('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': `Recent peak ${number(points.length > 0 ? peak(points) : null)}`},
    points.length > 0 && [svg('polygon', {points: `${x(points[0].time)},100 ${line} 100,100`}), svg('polyline', {points: line})]);
}

function advice({error, errorTime, fix}) {
  return [
    error && html('p', {class: 'advice'}, html('b', {}, errorTime ? `Latest error, ${ago(errorTime)}: ` : 'Error: '), html('code', {}, error)),
    fix && html('p', {class: 'advice'}, html('b', {}, 'Fix: '), fix),
  ];
}

// problemOf gives a problem's counts and its Go duration the page's format. A problem has no names in it.
const problemOf = ({problem}) => problem
  ?.replace(/\d{4,}/g, digits => number(Number(digits)))
  .replace(/(?:(\d+)h)?(?:(\d+)m)?(\d+)s$/, (_, h = 0, m = 0, s) => duration(h * 3600 + m * 60 + Number(s)));

// worstProblems returns the parts that give the capture its state. Sinks are first, since they hold up queues.
function worstProblems() {
  const {sinks, deadLetterQueue, queues, prefixes, state} = report;
  return [
    ...sinks.map(sink => ({...sink, subject: `The sink ${sink.name}`})),
    {...deadLetterQueue, subject: 'The dead-letter store'},
    ...queues.toSorted(mostUrgentFirst).map(q => ({...q, subject: `The queue ${q.name}`})),
    ...prefixes.map(prefix => ({...prefix, subject: `The prefix ${prefix.prefix}`})),
  ].filter(part => part.state === state && part.problem);
}

// headline differs from the report's summary in having the page's number format, and in leaving the estimate to its own line.
function headline([worst, ...others]) {
  const {state, summary, totals} = report;
  if (worst) return `${worst.subject} ${problemOf(worst)}${others.length > 0 ? `, with ${count(others.length, 'other problem')}` : ''}.`;
  if (state === 'stopping') return `The capture is stopping, with ${count(totals.inFlight, 'message')} in flight.`;
  if (state !== 'healthy' || totals.rate + totals.waiting === 0) return summary;
  return totals.rate > 0 ? `Storing ${count(totals.rate, 'message')} a second.` : 'Capturing messages.';
}

const outlooks = {
  'keeping up': 'Keeping up with new messages',
  'not falling': 'Not draining',
  'falling behind': 'Falling behind',
  'stuck': 'Not draining: the messages that are left are stuck',
  'unknown': 'The time to drain is unknown',
};

// estimate answers "when will it be drained?", and names the queues that the answer leaves out.
function estimate() {
  const {totals, queues, exceptions} = report;
  const outlook = totals.trend === 'draining' ? `Drains in about ${duration(totals.secondsToDrain)}` : outlooks[totals.trend];
  const excepted = ['draining', 'keeping up'].includes(totals.trend) ? queues.filter(q => exceptions.includes(q.name)).sort(mostUrgentFirst) : [];
  const reasons = excepted.slice(0, exceptionLimit).map(q => `${q.name}, which ${problemOf(q) ?? (q.trend === 'stuck' ? 'is stuck' : 'has no estimate yet')}`);
  if (excepted.length > exceptionLimit) reasons.push(`and ${count(excepted.length - exceptionLimit, 'other queue')}`);
  const waiting = {
    known: `${count(totals.waiting, 'message')} waiting.`,
    stale: `${count(totals.waiting, 'message')} waiting when SQS last answered.`,
    unknown: `SQS has not said how many messages are waiting${totals.waiting > 0 ? `; there are at least ${number(totals.waiting)}` : ''}.`,
  }[totals.backlogState];
  return [html('b', {}, outlook), reasons.length > 0 && `, except for ${reasons.join('; ')}`, '. ', html('span', {}, waiting)];
}

function showState(state, summary, cause) {
  byId('overall').className = state;
  update(byId('state'), titles[state]);
  update(byId('summary'), summary);
  update(byId('estimate'), state !== 'gone' && report.queues.length > 0 && report.totals.trend !== 'empty' && estimate());
  update(byId('cause'), cause ? advice(cause) : []);
  byId('figures').classList.toggle('stale', state === 'gone');
  update(byId('as-of'), state === 'gone' && report && `These figures are out of date. They are from ${new Date(report.time).toLocaleString()}.`);
  document.title = `${titles[state]} · ${report?.pipeline || 'source-sqs'}`;
}

const largeIfUnknown = n => n ?? Number.MAX_VALUE;
const worstFirst = (a, b) => severity[b.state] - severity[a.state];
const mostUrgentFirst = (a, b) => worstFirst(a, b) || b.waiting - a.waiting || alphabetical(a.name, b.name);

function showDiagram() {
  const {queues, stages, sinks, totals, deadLetterQueue} = report;
  const node = ({name, state, rate}) => html('div', {class: state}, html('span', {class: 'name'}, name), html('span', {}, `${number(rate)}/s`));
  const note = text => html('p', {class: 'muted'}, text);
  const arrow = (rate, unit) => html('div', {class: 'arrow'}, html('b', {}, number(rate)), ` ${unit}/s`);
  const listed = queues.length > diagramLimit ? queues.toSorted((a, b) => worstFirst(a, b) || b.waiting - a.waiting || b.rate - a.rate).slice(0, diagramLimit) : queues;
  update(byId('diagram'),
    html('div', {class: 'card'}, html('h3', {}, 'Queues'), queues.length === 0 && note('None found'), listed.map(node), queues.length > listed.length && note(`and ${number(queues.length - listed.length)} more`),
      totals.received > 0 && note(outcomes(totals))),
    arrow(totals.rate, 'messages'),
    html('div', {class: 'card'}, html('h3', {}, 'Stages'),
      stages.length > 0 ? html('p', {class: 'stages'}, stages.map(stage => html('span', {}, stage))) : note('None: each message is one document'),
      totals.documentsFiltered > 0 && note(`${count(totals.documentsFiltered, 'document')} filtered out`)),
    arrow(totals.documentRate, 'documents'),
    html('div', {class: 'card'}, html('h3', {}, 'Sinks'), sinks.map(node), deadLetterQueue && note(count(deadLetterQueue.written, 'dead letter'))));
}

function outcomes({received, stored, duplicates, deadLettered, dropped, returned, uncommitted}) {
  const others = Object.entries({duplicate: duplicates, 'dead-lettered': deadLettered, dropped, returned, uncommitted}).filter(([, n]) => n > 0);
  return [`Of ${number(received)} received`, `${number(stored)} stored`, ...others.map(([name, n]) => `${number(n)} ${name}`)].join(', ');
}

function showCharts() {
  const {totals} = report;
  const card = (title, field, value, detail) => {
    const points = value === null ? [] : series(field);
    return html('div', {class: 'card'}, html('h3', {}, title), html('b', {}, number(value)), value !== null && detail && html('span', {class: 'muted'}, ` ${detail}`), chart(points),
      html('p', {class: 'toolbar muted'}, html('span', {}, `last ${duration(chartMillis() / 1000)}`), value !== null && html('span', {}, `peak ${number(Math.max(peak(points), field === 'rejections' ? 0 : value))}`)));
  };
  update(byId('charts'),
    card('Waiting', 'waiting', counted(totals, 'waiting'), totals.backlogState === 'stale' && 'last known'),
    card('Messages a second', 'rate', totals.rate),
    card('In flight', 'inFlight', totals.inFlight),
    card('Rejections', 'rejections', totals.rejections, 'in all'));
}

// facts lists figures under their labels, and leaves out those that are false.
const facts = figures => html('dl', {}, Object.entries(figures).map(([label, value]) => value && html('div', {}, html('dt', {}, label), html('dd', {}, value))));

function tableFigures({commits, lastCommit, staged, filesCompacted, snapshotsExpired, upkeepFailures}) {
  return html('div', {},
    facts({
      'Commits': number(commits), 'Last commit': lastCommit ? ago(lastCommit) : 'none yet', 'Staged': number(staged),
      'Files compacted': number(filesCompacted), 'Snapshots expired': number(snapshotsExpired),
    }),
    upkeepFailures > 0 && html('p', {class: 'warning problem'}, `${count(upkeepFailures, 'upkeep failure')}: see the log`));
}

function healthCard(name, health, ...details) {
  return html('div', {class: `card ${health.state}`},
    html('p', {}, html('span', {class: 'name'}, name), ' ', html('span', {class: 'problem'}, problemOf(health) ?? health.state)), ...details, advice(health));
}

function showSinks() {
  const {sinks, deadLetterQueue} = report;
  update(byId('sinks'),
    sinks.map(sink => healthCard(sink.name, sink,
      html('p', {class: 'muted'}, sink.address, sink.queues && ` · from ${sink.queues.join(', ')}`),
      facts({
        'Documents/s': number(sink.rate), 'Stored': number(sink.stored), 'Dead letters': number(sink.deadLettered),
        'Duplicates skipped': sink.duplicatesSkipped > 0 && number(sink.duplicatesSkipped),
      }),
      sink.table && tableFigures(sink.table))),
    deadLetterQueue && healthCard('Dead-letter store', deadLetterQueue,
      html('p', {class: 'muted'}, deadLetterQueue.address), facts({'Dead letters': number(deadLetterQueue.written)})));
}

const showPrefixes = () => update(byId('prefixes'), report.prefixes.map(prefix => healthCard(`The prefix ${prefix.prefix}`, prefix)));

const waitingText = q => [number(counted(q, 'waiting')), q.backlogState === 'stale' && html('span', {class: 'muted'}, ' last known')];

const columns = [
  {id: 'name', title: 'Queue', key: q => q.name},
  {id: 'waiting', title: 'Waiting', key: q => counted(q, 'waiting'), text: waitingText, field: 'waiting'},
  {id: 'rate', title: 'Messages/s', key: q => q.rate, field: 'rate'},
  {id: 'drain', title: 'Time to drain', key: q => q.secondsToDrain, text: timeToDrain},
  {id: 'in-flight', title: 'In flight', key: q => q.inFlight, field: 'inFlight'},
  {id: 'oldest', title: 'Oldest message', key: q => q.oldestMessageSeconds, text: q => q.inFlight > 0 ? duration(q.oldestMessageSeconds) : 'none'},
  {id: 'rejections', title: 'Rejections', key: q => q.rejections, field: 'rejections'},
  {id: 'blocked', title: 'Blocked groups', key: q => q.blockedGroups},
];

// The view is kept in the URL, so that it survives a reload and can be shared.
function viewFromURL() {
  const query = new URLSearchParams(location.search);
  return {
    search: query.get('search') ?? '',
    column: columns.find(column => column.id === query.get('sort')),
    descending: query.get('order') !== 'ascending',
    showAll: query.get('show') === 'all',
  };
}

const view = viewFromURL();
const order = () => view.descending ? 'descending' : 'ascending';

function changeView(change) {
  Object.assign(view, change);
  showQueues();
  const url = new URL(location);
  for (const [name, value] of Object.entries({search: view.search, sort: view.column?.id, order: view.column && order(), show: view.showAll && 'all'})) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, '', url);
}

function compareQueues(a, b) {
  if (!view.column) return mostUrgentFirst(a, b);
  const [x, y] = (view.descending ? [b, a] : [a, b]).map(view.column.key);
  return (typeof x === 'string' ? alphabetical(x, y) : largeIfUnknown(x) - largeIfUnknown(y)) || mostUrgentFirst(a, b);
}

// The table's rows stay in place while the queues in them change, so that a row keeps the keyboard's focus.
// Only those near the screen have charts, which are most of the work.
let listedQueues = [];
const nearScreen = new WeakSet();
const screenWatcher = new IntersectionObserver(entries => {
  for (const {target, isIntersecting} of entries) {
    if (!isIntersecting) nearScreen.delete(target);
    else if (target.isConnected) {
      nearScreen.add(target);
      fillRow(target);
    }
  }
}, {rootMargin: '100% 0px'});

function fillRow(row) {
  const q = listedQueues[row.sectionRowIndex];
  row.className = q.state;
  update(row,
    html('th', {scope: 'row'}, html('span', {class: 'name', title: q.url}, q.name),
      q.problem && html('p', {class: 'problem'}, problemOf(q)), advice(q)),
    columns.slice(1).map(({title, key, text, field}) =>
      html('td', {'data-label': title}, text ? text(q) : number(key(q)), field && (nearScreen.has(row) && key(q) !== null ? chart(series(field, q.name)) : svg('svg', {})))));
}

// fillRows works a few rows at a time, so that the page responds meanwhile. It gives way to a later list.
async function fillRows() {
  const listed = listedQueues;
  for (const [i, row] of [...byId('queues').rows].entries()) {
    if (i >= rowLimit && i % rowsAtOnce === 0) await pause(0);
    if (listed !== listedQueues) return;
    fillRow(row);
  }
}

function showQueues() {
  const search = view.search.trim().toLowerCase(), body = byId('queues');
  const found = report.queues.filter(q => q.name.toLowerCase().includes(search)).sort(compareQueues);
  listedQueues = view.showAll ? found : found.slice(0, rowLimit);
  for (const row of [...body.rows].slice(listedQueues.length)) {
    screenWatcher.unobserve(row);
    row.remove();
  }
  for (let i = body.rows.length; i < listedQueues.length; i++) screenWatcher.observe(body.appendChild(html('tr', {tabindex: -1})));

  columns.forEach((column, i) => byId('columns').cells[i].ariaSort = column === view.column ? order() : null);
  update(byId('shown'), listedQueues.length < report.queues.length && `Showing ${number(listedQueues.length)} of ${count(found.length, search ? 'matching queue' : 'queue')}`);
  byId('show-all').hidden = listedQueues.length === found.length;
  return fillRows();
}

function addControls() {
  for (const column of columns) {
    const button = html('button', {type: 'button'}, column.title);
    button.onclick = () => changeView({column, descending: view.column === column ? !view.descending : column !== columns[0]});
    byId('columns').append(html('th', {scope: 'col'}, button));
  }
  byId('search').value = view.search;
  byId('search').oninput = () => changeView({search: byId('search').value});
  byId('show-all').onclick = () => {
    changeView({showAll: true});
    byId('queues').rows[rowLimit].focus({preventScroll: true}); // the first new row, which takes the button's place
  };
}

// A NoAnswer is a request that failed, in words for an operator.
class NoAnswer extends Error {
  constructor(summary, fix) {
    super(summary);
    this.fix = `${fix} This page keeps trying. Messages that are not stored stay in their queues.`;
  }
}

async function get(path) {
  try {
    const response = await fetch(location.origin + base + path, {signal: AbortSignal.timeout(timeoutMillis)});
    if (response.ok) return await response.json();
    throw new NoAnswer(`${location.host} answered with HTTP status ${response.status}, not with the capture's figures.`,
      'Check that the capture is running, and that any proxy in front of it can reach it. If the proxy has a login, reload the page.');
  } catch (error) {
    if (error instanceof NoAnswer) throw error;
    if (error instanceof SyntaxError) {
      throw new NoAnswer(`${location.host} answered with something other than the capture's figures.`, 'Check the address. If a proxy has a login, reload the page.');
    }
    if (error.name === 'TimeoutError' || error.name === 'AbortError') {
      throw new NoAnswer(`The capture at ${location.host} did not answer within ${duration(timeoutMillis / 1000)}.`, 'Check your connection, and that the process is not paused or short of CPU.');
    }
    throw new NoAnswer(`The capture at ${location.host} has stopped or cannot be reached.`, 'Check your connection and that the process is running, and read its log.');
  }
}

async function refresh() {
  const latest = await get('status');
  const known = latest.startedAt === report?.startedAt ? samples : []; // after a restart, the history begins again
  const added = await get(`history?after=${known.at(-1)?.time ?? 0}`);
  report = latest;
  samples = [...known, ...added].filter(sample => sample.time > new Date(report.time) - historyMillis);

  const problems = worstProblems();
  showState(report.state, headline(problems), problems[0]);
  update(byId('about'), [report.pipeline, report.version, `started ${ago(report.startedAt)}`].filter(Boolean).join(' · '));
  showDiagram();
  showCharts();
  showSinks();
  showPrefixes();
  byId('figures').hidden = false;
  await showQueues();
}

addControls();
for (;;) {
  try {
    await refresh();
  } catch (error) {
    if (error instanceof NoAnswer) showState('gone', error.message, {fix: error.fix});
    else {
      showState('gone', 'This page cannot show what the capture answered.', {fix: 'Reload the page, in case the capture has been upgraded.'});
      reportError(error);
    }
  }
  await pause(refreshMillis);
}
