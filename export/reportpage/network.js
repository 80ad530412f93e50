// The picture of the network. What no step changes is kept in two layers, below
// and above the transfers, so a step costs only its own transfers.

class NetworkView {
  /** @param {HTMLCanvasElement} canvas @param {Plan} plan */
  constructor(canvas, plan) {
    this.canvas = canvas;
    this.plan = plan;
    this.layout = plan.data.layout;
    this.paths = this.layout.tracks.map((track) => new Path2D(track.path));
    const length = this.layout.tracks.reduce((sum, { tail, head }) => sum + Math.hypot(head[0] - tail[0], head[1] - tail[1]), 1);
    /** The width beyond which the lines of a dense network would blot out the picture. */
    this.widest = 0.4 * this.layout.size[0] * this.layout.size[1] / length;
    this.below = document.createElement('canvas');
    this.above = document.createElement('canvas');
    this.layersFor = '';
    this.fit();
  }

  fit() {
    this.zoom = 1;
    /** The point of the layout at the middle of the canvas. */
    this.centre = this.layout.size.map((length) => length / 2);
  }

  /** @returns {number} CSS pixels for each unit of the layout */
  get scale() {
    const [width, height] = this.layout.size;
    return this.zoom * Math.min(1.6, this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  /** @param {MouseEvent} event @returns {Point} the point of the layout under the pointer */
  pointOf(event) {
    return [this.centre[0] + (event.offsetX - this.canvas.clientWidth / 2) / this.scale,
      this.centre[1] + (event.offsetY - this.canvas.clientHeight / 2) / this.scale];
  }

  /** @param {number} factor @param {number[]} fixed the point that stays where it is */
  zoomBy(factor, fixed = this.centre) {
    factor = Math.max(1 / this.zoom, Math.min(factor, 4 / this.scale));
    this.zoom *= factor;
    this.centre = this.centre.map((c, axis) => fixed[axis] + (c - fixed[axis]) / factor);
  }

  /** @param {number} dx @param {number} dy in CSS pixels */
  panBy(dx, dy) {
    this.centre = [dx, dy].map((d, axis) => Math.max(0, Math.min(this.layout.size[axis], this.centre[axis] - d / this.scale)));
  }

  /** @param {MouseEvent} event @returns {{node: number, channel: number}} what is under the pointer, or NONE */
  pick(event) {
    const [x, y] = this.pointOf(event), pen = this.canvas.getContext('2d');
    const node = this.layout.nodes.findIndex(([nx, ny]) => Math.hypot(nx - x, ny - y) <= this.plan.data.radius);
    pen.resetTransform();
    pen.lineWidth = 7;
    return { node, channel: node === NONE ? this.paths.findIndex((path) => pen.isPointInStroke(path, x, y)) : NONE };
  }

  /** @param {HTMLCanvasElement} canvas @returns {CanvasRenderingContext2D} a cleared context that measures in layout units */
  pen(canvas) {
    const { clientWidth: width, clientHeight: height } = this.canvas, pen = freshContext(canvas, width, height);
    pen.translate(width / 2, height / 2);
    pen.scale(this.scale, this.scale);
    pen.translate(-this.centre[0], -this.centre[1]);
    return pen;
  }

  /** @param {State} state */
  draw(state) {
    const { clientWidth, clientHeight } = this.canvas;
    const key = [clientWidth, clientHeight, devicePixelRatio, this.zoom, this.centre, state.load, state.mark, theme.card].join();
    if (key !== this.layersFor) {
      this.layersFor = key;
      this.drawChannels(this.pen(this.below), state);
      this.drawNodes(this.pen(this.above), state);
    }
    const pen = this.pen(this.canvas);
    const paste = (/** @type {HTMLCanvasElement} */ layer) => {
      pen.save();
      pen.resetTransform();
      pen.drawImage(layer, 0, 0);
      pen.restore();
    };
    paste(this.below);
    if (!state.load) this.drawTransfers(pen, state);
    paste(this.above);
    if (state.followed.length && !state.load) {
      for (const node of this.holders(state)) this.drawNode(pen, node, theme.holds, theme.accent);
    }
    if (state.node !== NONE) this.drawNode(pen, state.node, theme.holds, theme.text);
  }

  /** @param {number} width in layout units @returns {number} that width, or as much more as keeps a line visible */
  visible(width) { return Math.max(width, 0.6 * width / this.scale); }

  /** @param {number} width @returns {number} the width of a line that is one of many */
  crowded(width) { return Math.min(this.visible(width), this.widest * width / 2.6); }

  /** @param {CanvasRenderingContext2D} pen @param {State} state */
  drawChannels(pen, state) {
    const { cut, channels } = this.plan.data;
    Object.assign(pen, { strokeStyle: theme.cut, lineWidth: 9 });
    for (const channel of (state.mark && cut) || []) pen.stroke(this.paths[channel]);
    pen.strokeStyle = theme.line;
    this.paths.forEach((path, c) => {
      pen.lineWidth = this.crowded(channels[c][2] > 1 ? 2.8 : 1.4);
      pen.stroke(path);
    });
    Object.assign(pen, { strokeStyle: theme.failed, lineWidth: this.visible(1.4) });
    pen.setLineDash([2, 4]);
    pen.stroke(new Path2D(this.layout.missing));
    pen.setLineDash([]);
    pen.strokeStyle = theme.accent;
    for (const [c, load] of state.load ? this.plan.load.entries() : []) {
      Object.assign(pen, { globalAlpha: load, lineWidth: this.crowded(1.5 + 3.5 * load) });
      pen.stroke(this.paths[c]);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {State} state */
  drawNodes(pen, state) {
    const side = new Set(state.mark ? this.plan.data.side : []);
    this.plan.data.roles.forEach((role, node) => {
      const fill = side.has(node) ? theme.side : role === 'router' ? theme.soft : theme.card;
      this.drawNode(pen, node, fill, role === 'failed' ? theme.failed : side.has(node) ? theme['cut-strong'] : theme.note);
    });
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} node @param {string} fill @param {string} outline */
  drawNode(pen, node, fill, outline) {
    const { radius: r, roles } = this.plan.data, [x, y] = this.layout.nodes[node], label = this.layout.labels[node];
    Object.assign(pen, { fillStyle: fill, strokeStyle: outline, lineWidth: this.visible(1.2), globalAlpha: 1 });
    pen.setLineDash(roles[node] === 'failed' ? [2, 3] : []);
    pen.beginPath();
    pen.roundRect(x - r, y - r, 2 * r, 2 * r, roles[node] === 'router' ? r / 3 : r);
    pen.fill();
    pen.stroke();
    pen.setLineDash([]);
    if (this.scale < 0.5) return; // too small to read
    const below = this.layout.labelsBelow, baseline = y + (below ? r + 11 : 3.6);
    Object.assign(pen, { font: `10px ${theme.font}`, textAlign: 'center', fillStyle: theme.text, strokeStyle: theme.card, lineWidth: 3, lineJoin: 'round' });
    if (below) pen.strokeText(label, x, baseline);
    pen.fillText(label, x, baseline, below ? undefined : 2 * r - 3);
  }

  /** @param {CanvasRenderingContext2D} pen @param {State} state */
  drawTransfers(pen, state) {
    const { plan } = this, followed = new Set(state.followed);
    const inFocus = (/** @type {number} */ t) => {
      if (state.hovered !== NONE) return t === state.hovered;
      if (followed.size) return followed.has(t);
      return state.node === NONE || plan.from(t) === state.node || plan.to(t) === state.node;
    };
    for (const holding of followed.size ? [] : state.held) {
      if (!inFocus(holding.transfer)) this.drawHop(pen, holding, plan.colour(holding.transfer), 0.14, this.crowded(2.6));
    }
    // The followed message's whole journey: its past in blue, and its future in grey.
    for (const t of state.hovered === NONE ? followed : [...followed, state.hovered]) {
      if (plan.step[t] === state.step && plan.data.hopDelay === 0) continue;
      const past = plan.step[t] <= state.step;
      plan.route(t).forEach((channel, k, route) => {
        const hop = { channel, first: k === 0, last: k === route.length - 1, lane: 0 };
        this.drawHop(pen, hop, past ? theme.accent : theme.note, past ? 0.6 : 0.45, this.visible(1.8));
      });
    }
    const width = followed.size || state.hovered !== NONE || state.node !== NONE ? this.visible(3.6) : this.crowded(2.6);
    for (const holding of state.held) {
      if (inFocus(holding.transfer)) this.drawHop(pen, holding, plan.colour(holding.transfer), 1, width);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen @param {Omit<Holding, 'transfer'> & {transfer?: number}} hop
   * @param {string} colour @param {number} alpha @param {number} width
   */
  drawHop(pen, hop, colour, alpha, width) {
    const { tail, head, heading: [dx, dy], lane } = this.layout.tracks[hop.channel];
    const size = 0.5 + width / 5.2;
    pen.strokeStyle = pen.fillStyle = colour;
    pen.globalAlpha = alpha;
    pen.lineWidth = width;
    if (hop.lane) pen.translate(lane[0] * hop.lane, lane[1] * hop.lane);
    pen.stroke(this.paths[hop.channel]);
    // A packet in flight holds a channel or two, so each shows its direction.
    const arrow = hop.last || (this.plan.data.hopDelay > 0 && hop.transfer !== undefined);
    if (hop.first || arrow) {
      pen.beginPath();
      if (hop.first) pen.arc(tail[0], tail[1], 3.6 * size, 0, 2 * Math.PI);
      if (arrow) {
        pen.moveTo(head[0] + 3 * size * dx, head[1] + 3 * size * dy);
        for (const across of [4.6, -4.6]) pen.lineTo(head[0] - size * (8 * dx + across * dy), head[1] - size * (8 * dy - across * dx));
      }
      pen.fill();
    }
    if (hop.lane) pen.translate(-lane[0] * hop.lane, -lane[1] * hop.lane);
    pen.globalAlpha = 1;
  }

  /** @param {State} state @returns {Set<number>} the nodes that the followed message has reached when the step begins */
  holders(state) {
    const { plan } = this, origin = plan.origin[state.followed[0]];
    const nodes = new Set(origin === NONE ? [] : [plan.data.ranks[origin]]);
    for (const t of state.followed) {
      if (plan.step[t] + plan.route(t).length * plan.data.hopDelay + plan.data.flits <= state.step) nodes.add(plan.to(t));
    }
    return nodes;
  }
}

