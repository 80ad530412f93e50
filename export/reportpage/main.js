// The reader's actions. Each changes the state through update, which redraws once a frame.

const plan = new Plan(JSON.parse(byId('data').textContent));
const network = new NetworkView(byId('network'), plan);
const heat = new HeatMap(byId('heat'), plan);
const panel = new Panel(plan);
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const lastStep = Math.max(0, plan.data.steps - 1);

/** @type {State} */
const state = { step: 0, held: [], followed: [], node: NONE, hovered: NONE, load: false, mark: true };
let frame = 0, player = 0;

/** @param {Partial<State>} change */
function update(change = {}) {
  Object.assign(state, change);
  frame ||= requestAnimationFrame(draw);
}

function draw() {
  frame = 0;
  network.draw(state);
  heat.draw(state);
  panel.draw(state);
}

/** @param {number} step */
function goTo(step) {
  step = Math.max(0, Math.min(lastStep, step));
  update({ step, held: plan.holdings(step), hovered: NONE, load: false });
}

/** @param {boolean} playing */
function play(playing) {
  clearInterval(player);
  if (playing && state.step === lastStep) goTo(0);
  const advance = () => (state.step < lastStep ? goTo(state.step + 1) : play(false));
  player = playing ? setInterval(advance, 1000 / byId('speed').value) : 0;
  byId('play').textContent = playing ? 'Pause' : 'Play';
}

/** @param {number[]} followed the transfers of a message @param {string} complaint shown if there are none */
function follow(followed, complaint = '') {
  update({ followed, node: NONE, hovered: NONE, load: false });
  if (!followed.length) {
    byId('followed').textContent = complaint || 'Or click a transfer. Click a node for its own transfers.';
    return;
  }
  const { unit } = plan.data, [first, last] = [followed[0], followed.at(-1)].map((t) => plan.step[t]);
  const hops = followed.reduce((sum, t) => sum + plan.route(t).length, 0);
  byId('followed').textContent = `${quantity(followed.length, 'transfer')} and ${quantity(hops, 'hop')}, sent in ` +
    (first === last ? `${unit} ${first}.` : `${unit}s ${first} to ${last}.`);
  panel.fillForm(followed[0]);
}

/** @param {number} t */
function followTransfer(t) { follow(plan.transfersOf(plan.origin[t], plan.target[t], plan.chunk[t])); }

/** @param {number|undefined} t the transfer to whose first hop to go, if any */
function goToTransfer(t) {
  if (t !== undefined) goTo(firstHopStep(t));
}

/** @param {number} t @returns {number} */
function firstHopStep(t) { return (plan.step[t] + plan.data.hopDelay) % plan.data.steps; }

function switchTheme() {
  const root = document.documentElement.style;
  const dark = root.colorScheme ? root.colorScheme === 'dark' : prefersDark.matches;
  root.colorScheme = dark ? 'light' : 'dark';
  restyle();
}

function restyle() {
  readTheme();
  update();
}

/** @param {number} factor @param {Point} [fixed] */
function zoom(factor, fixed) {
  network.zoomBy(factor, fixed);
  update();
}

/** @type {Record<string, (stride: number) => void>} */
const keys = {
  ArrowRight: (stride) => goTo(state.step + stride),
  ArrowLeft: (stride) => goTo(state.step - stride),
  Home: () => goTo(0),
  End: () => goTo(lastStep),
  ' ': () => play(!player),
  n: () => goToTransfer(state.followed.find((t) => firstHopStep(t) > state.step)),
  p: () => goToTransfer(state.followed.findLast((t) => firstHopStep(t) < state.step)),
  l: () => update({ load: !state.load }),
  b: () => update({ mark: !state.mark }),
  t: switchTheme,
  '+': () => zoom(1.4),
  '=': () => zoom(1.4),
  '-': () => zoom(1 / 1.4),
  0: () => { network.fit(); update(); },
  Escape: () => follow([]),
};

function listenToControls() {
  addEventListener('keydown', (event) => {
    const action = keys[event.key] ?? keys[event.key.toLowerCase()];
    const ownsKey = event.target.matches?.(event.key === ' ' ? 'select, input[type=checkbox]' : 'select, input[type=number]');
    if (!action || event.ctrlKey || event.metaKey || event.altKey || (ownsKey && event.key !== 'Escape')) return;
    event.preventDefault();
    action(event.shiftKey ? 10 : 1);
  });
  for (const [id, key] of Object.entries({ back: 'ArrowLeft', forward: 'ArrowRight', play: ' ', fit: '0', theme: 't', release: 'Escape' })) {
    byId(id).onclick = () => keys[key](1);
  }
  byId('view-step').onclick = () => update({ load: false });
  byId('view-load').onclick = () => update({ load: true });
  byId('mark')?.addEventListener('change', keys.b);
  byId('position').oninput = (event) => goTo(event.target.valueAsNumber);
  byId('speed').onchange = () => play(player !== 0);
  byId('order').onchange = (event) => { heat.sort(event.target.value === 'load'); update(); };
  byId('follow').onsubmit = (event) => {
    event.preventDefault();
    follow(panel.readForm(), 'The plan moves no such message.');
    goToTransfer(state.followed[0]);
    if (state.followed.length) document.activeElement.blur(); // so that the keys step again
  };
}

function listenToList() {
  const list = byId('transfers');
  const transferAt = (/** @type {MouseEvent} */ event) => panel.listed[event.target.closest('button')?.value] ?? NONE;
  list.onpointermove = (event) => {
    update({ hovered: transferAt(event) });
    showTip(event, state.hovered === NONE ? '' : plan.describe(state.hovered));
  };
  list.onclick = (event) => {
    const t = transferAt(event);
    if (t !== NONE) (state.followed.length ? goToTransfer : followTransfer)(t);
  };
}

/** @param {number} channel @param {Holding[]} held @returns {number[]} the transfers on a channel */
const usersOf = (channel, held) => held.filter((holding) => holding.channel === channel).map((holding) => holding.transfer);

/** @param {number} channel @param {number[]} users @returns {string} */
function describeChannel(channel, users) {
  const capacity = plan.data.channels[channel][2];
  return [`Channel ${plan.channelName(channel)}${capacity > 1 ? `, ${capacity} links` : ''}: ${percent(plan.load[channel])} used in all`,
    ...users.slice(0, 4).map((t) => plan.describe(t))].join('\n');
}

/** @param {number} node @returns {string} */
function describeNode(node) {
  const role = plan.data.roles[node];
  return `Node ${plan.name(node)}: ${{ rank: `rank ${plan.data.ranks.indexOf(node)}`, router: 'only routes', failed: 'failed' }[role]}`;
}

function listenToNetwork() {
  const { canvas } = network;
  let dragged = 0;
  canvas.onpointerdown = () => { dragged = 0; };
  canvas.onpointermove = (event) => {
    if (event.buttons) {
      dragged += Math.hypot(event.movementX, event.movementY);
      network.panBy(event.movementX, event.movementY);
      update();
      return;
    }
    const { node, channel } = network.pick(event), users = state.load ? [] : usersOf(channel, state.held);
    showTip(event, node !== NONE ? describeNode(node) : channel !== NONE ? describeChannel(channel, users) : '');
    if ((users[0] ?? NONE) !== state.hovered) update({ hovered: users[0] ?? NONE });
  };
  canvas.onclick = (event) => {
    if (dragged > 4 || state.load) return;
    const { node, channel } = network.pick(event), [user] = usersOf(channel, state.held);
    if (user !== undefined) {
      followTransfer(user);
    } else {
      follow([]);
      update({ node });
    }
  };
  canvas.addEventListener('wheel', (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), network.pointOf(event));
  }, { passive: false });
}

function listenToHeatMap() {
  heat.canvas.onpointermove = heat.canvas.onpointerdown = (event) => {
    const cell = heat.pick(event);
    showTip(event, cell ? `In ${plan.data.unit} ${cell.step}\n${describeChannel(cell.channel, usersOf(cell.channel, plan.holdings(cell.step)))}` : '');
    if (cell && event.buttons) goTo(cell.step);
  };
}

listenToControls();
listenToList();
listenToNetwork();
listenToHeatMap();
for (const element of [network.canvas, heat.canvas, byId('transfers')]) {
  element.onpointerleave = (event) => { showTip(event, ''); update({ hovered: NONE }); };
}
prefersDark.onchange = restyle;
new ResizeObserver(() => update()).observe(network.canvas);
readTheme();
follow([]);
goTo(0);
