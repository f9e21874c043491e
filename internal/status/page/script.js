// Names and errors are not trusted, so they only ever become text nodes.

const refreshMillis = 2000;
const timeoutMillis = 5000;
const historyMillis = 15 * 60 * 1000;
const rowLimit = 50;
const diagramLimit = 5;

const base = location.pathname.replace(/\/?$/, '/');
const severity = {failing: 2, warning: 1, healthy: 0};
const titles = {healthy: 'Healthy', warning: 'Warning', failing: 'Failing', starting: 'Starting', stopping: 'Stopping', gone: 'Not answering'};

let report = null;
let samples = [];
const view = {column: null, descending: true, showAll: false};

const byId = id => document.getElementById(id);
const number = n => n.toLocaleString('en', {maximumFractionDigits: n < 10 ? 1 : 0});
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

function timeToDrain({backlog, secondsToDrain}) {
  if (backlog === 0) return 'empty';
  return secondsToDrain === null ? 'not falling' : duration(secondsToDrain);
}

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
  return svg('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': `Recent peak ${number(peak(points))}`},
    points.length > 0 && [svg('polygon', {points: `${x(points[0].time)},100 ${line} 100,100`}), svg('polyline', {points: line})]);
}

function advice({error, errorTime, fix}) {
  return [
    error && html('p', {class: 'advice'}, html('b', {}, errorTime ? `Latest error, ${ago(errorTime)}: ` : 'Error: '), html('code', {}, error)),
    fix && html('p', {class: 'advice'}, html('b', {}, 'Fix: '), fix),
  ];
}

function showState(state, summary, cause) {
  byId('overall').className = state;
  update(byId('state'), titles[state]);
  update(byId('summary'), summary);
  update(byId('cause'), cause ? advice(cause) : []);
  byId('figures').classList.toggle('stale', state === 'gone');
  document.title = `${titles[state]} · ${report?.pipeline || 'source-sqs'}`;
}

const worstFirst = (a, b) => severity[b.state] - severity[a.state];
const mostUrgentFirst = (a, b) => worstFirst(a, b) || a.name.localeCompare(b.name, 'en', {numeric: true});

function showDiagram() {
  const {queues, stages, sinks, totals, deadLetterQueue} = report;
  const node = ({name, state, rate}) => html('div', {class: state}, html('span', {class: 'name'}, name), html('span', {}, `${number(rate)}/s`));
  const note = text => html('p', {class: 'muted'}, text);
  const arrow = (rate, unit) => html('div', {class: 'arrow'}, html('b', {}, number(rate)), ` ${unit}/s`);
  const listed = queues.length > diagramLimit ? queues.toSorted((a, b) => worstFirst(a, b) || b.rate - a.rate).slice(0, diagramLimit) : queues;
  update(byId('diagram'),
    html('div', {class: 'card'}, html('h3', {}, 'Queues'), listed.map(node), queues.length > listed.length && note(`and ${queues.length - listed.length} more`),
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
    const points = series(field);
    return html('div', {class: 'card'}, html('h3', {}, title), html('b', {}, number(value)), detail && html('span', {class: 'muted'}, ` ${detail}`), chart(points),
      html('p', {class: 'toolbar muted'}, html('span', {}, `last ${duration(chartMillis() / 1000)}`), html('span', {}, `peak ${number(Math.max(peak(points), field === 'rejections' ? 0 : value))}`)));
  };
  update(byId('charts'),
    card('Backlog', 'backlog', totals.backlog, totals.secondsToDrain > 0 && `drains in ${timeToDrain(totals)}`),
    card('Messages a second', 'rate', totals.rate),
    card('In flight', 'inFlight', totals.inFlight),
    card('Rejections', 'rejections', totals.rejections, 'in all'));
}

function tableFigures({commits, lastCommit, staged, filesCompacted, snapshotsExpired, upkeepFailures}) {
  return html('p', {}, count(commits, 'commit'), lastCommit && `, the last ${ago(lastCommit)}`,
    ` · ${number(staged)} staged · ${count(filesCompacted, 'file')} compacted · ${count(snapshotsExpired, 'snapshot')} expired`,
    upkeepFailures > 0 && html('b', {}, ` · ${count(upkeepFailures, 'upkeep failure')}: see the log`));
}

function showSinks() {
  const {sinks, deadLetterQueue} = report;
  update(byId('sinks'), sinks.map(sink => html('div', {class: `card ${sink.state}`},
    html('p', {}, html('span', {class: 'name'}, sink.name), ' ', html('span', {class: 'problem'}, sink.state)),
    html('p', {class: 'muted'}, sink.address, sink.queues && ` · from ${sink.queues.join(', ')}`),
    html('p', {}, `${number(sink.rate)}/s · ${number(sink.stored)} stored · ${count(sink.deadLettered, 'dead letter')}`,
      sink.duplicatesSkipped > 0 && ` · ${count(sink.duplicatesSkipped, 'duplicate')} skipped`),
    sink.table && tableFigures(sink.table),
    advice(sink))),
  deadLetterQueue?.written > 0 && html('div', {class: 'card'},
    html('p', {}, html('b', {}, 'Dead-letter queue')), html('p', {class: 'muted'}, deadLetterQueue.address), html('p', {}, count(deadLetterQueue.written, 'dead letter'))));
}

const columns = [
  {title: 'Queue', key: q => q.name},
  {title: 'Backlog', key: q => q.backlog, field: 'backlog'},
  {title: 'Messages/s', key: q => q.rate, field: 'rate'},
  {title: 'Time to drain', key: q => q.secondsToDrain ?? Number.MAX_VALUE, text: timeToDrain},
  {title: 'In flight', key: q => q.inFlight, field: 'inFlight'},
  {title: 'Oldest message', key: q => q.oldestMessageSeconds, text: q => q.inFlight > 0 ? duration(q.oldestMessageSeconds) : 'none'},
  {title: 'Rejections', key: q => q.rejections, field: 'rejections'},
  {title: 'Blocked groups', key: q => q.blockedGroups},
];

function compareQueues(a, b) {
  if (!view.column) return mostUrgentFirst(a, b);
  const [x, y] = (view.descending ? [b, a] : [a, b]).map(view.column.key);
  return (typeof x === 'string' ? x.localeCompare(y, 'en', {numeric: true}) : x - y) || mostUrgentFirst(a, b);
}

function queueRow(q) {
  return html('tr', {class: q.state},
    html('th', {scope: 'row'}, html('span', {class: 'name', title: q.url}, q.name),
      q.problem && html('p', {class: 'problem', title: q.fix}, q.problem, q.error && `: ${q.error}`)),
    columns.slice(1).map(({title, key, text, field}) =>
      html('td', {'data-label': title}, text ? text(q) : number(key(q)), field && chart(series(field, q.name)))));
}

function showQueues() {
  const search = byId('search').value.trim().toLowerCase();
  const found = report.queues.filter(q => q.name.toLowerCase().includes(search)).sort(compareQueues);
  const shown = view.showAll ? found : found.slice(0, rowLimit);
  update(byId('queues'), shown.map(queueRow));
  update(byId('shown'), shown.length < report.queues.length && `Showing ${number(shown.length)} of ${count(found.length, search ? 'matching queue' : 'queue')}`);
  byId('show-all').hidden = shown.length === found.length;
}

function addControls() {
  for (const column of columns) {
    const button = html('button', {type: 'button'}, column.title), header = html('th', {scope: 'col'}, button);
    button.onclick = () => {
      view.descending = view.column === column ? !view.descending : column !== columns[0];
      view.column = column;
      document.querySelector('[aria-sort]')?.removeAttribute('aria-sort');
      header.setAttribute('aria-sort', view.descending ? 'descending' : 'ascending');
      showQueues();
    };
    byId('columns').append(header);
  }
  byId('search').oninput = showQueues;
  byId('show-all').onclick = () => {
    view.showAll = true;
    showQueues();
  };
}

async function get(path) {
  const response = await fetch(location.origin + base + path, {signal: AbortSignal.timeout(timeoutMillis)});
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

async function refresh() {
  const latest = await get('status');
  const known = latest.startedAt === report?.startedAt ? samples : []; // after a restart, the history begins again
  const added = await get(`history?after=${known.at(-1)?.time ?? 0}`);
  report = latest;
  samples = [...known, ...added].filter(sample => sample.time > new Date(report.time) - historyMillis);

  const cause = [...report.sinks, ...report.queues].find(part => part.state === report.state && part.problem);
  showState(report.state, report.summary, cause);
  update(byId('about'), [report.pipeline, report.version, `started ${ago(report.startedAt)}`].filter(Boolean).join(' · '));
  showDiagram();
  showCharts();
  showSinks();
  showQueues();
  byId('figures').hidden = false;
}

addControls();
for (;;) {
  try {
    await refresh();
  } catch (error) {
    const age = report ? ` The figures below are from ${new Date(report.time).toLocaleTimeString()}.` : '';
    showState('gone', `The capture has stopped or cannot be reached.${age}`,
      {error: error.message, fix: 'Check that the process is running, and read its log. Messages that it had not stored are still in their queues.'});
  }
  await new Promise(resolve => setTimeout(resolve, refreshMillis));
}
