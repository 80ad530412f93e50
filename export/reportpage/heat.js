// The heat map: a row for each channel and a column for each step. Where there
// are more of either than pixels, a pixel shows the mean of those that share it.

class HeatMap {
  static RIGHT = 62;
  static BOTTOM = 18;

  /** @param {HTMLCanvasElement} canvas @param {Plan} plan */
  constructor(canvas, plan) {
    this.canvas = canvas;
    this.plan = plan;
    /** The room for the rows' labels. Long names would not fit, and show under the pointer instead. */
    this.left = plan.data.layout.labelsBelow ? 2 : 72;
    this.cut = new Set(plan.data.cut);
    this.layer = document.createElement('canvas');
    this.sort(true);
  }

  /** @param {boolean} byLoad whether the bottleneck, and then the busiest channels, come first */
  sort(byLoad) {
    const { load } = this.plan;
    /** The channel of each row. */
    this.rows = Array.from(load.keys());
    if (byLoad) this.rows.sort((a, b) => Number(this.cut.has(b)) - Number(this.cut.has(a)) || load[b] - load[a]);
    this.layerFor = '';
  }

  /** @returns {[number, number]} the size of the cells' area, in CSS pixels */
  get area() {
    return [Math.max(1, this.canvas.clientWidth - this.left - HeatMap.RIGHT), Math.max(1, this.canvas.clientHeight - HeatMap.BOTTOM)];
  }

  /** @param {MouseEvent} event @returns {?{step: number, channel: number}} the cell under the pointer */
  pick(event) {
    const [width, height] = this.area, { steps } = this.plan.data;
    const step = Math.floor((event.offsetX - this.left) / width * steps);
    const channel = this.rows[Math.floor(event.offsetY / height * this.rows.length)];
    return step >= 0 && step < steps && channel !== undefined ? { step, channel } : null;
  }

  /** @param {State} state */
  draw(state) {
    const { clientWidth, clientHeight } = this.canvas, [width, height] = this.area, { steps } = this.plan.data;
    if (!steps) return;
    const key = [clientWidth, clientHeight, devicePixelRatio, state.mark, theme.card].join();
    if (key !== this.layerFor) {
      this.layerFor = key;
      const layer = freshContext(this.layer, clientWidth, clientHeight);
      this.drawCells(layer, state.mark);
      this.drawAxes(layer);
    }
    const pen = freshContext(this.canvas, clientWidth, clientHeight);
    pen.drawImage(this.layer, 0, 0, clientWidth, clientHeight);
    Object.assign(pen, { strokeStyle: theme.text, fillStyle: theme.text, lineWidth: 1.5 });
    pen.strokeRect(this.left + width * state.step / steps, 0.75, width / steps, height - 1.5);
    for (const step of new Set(state.followed.map((t) => this.plan.step[t]))) {
      pen.fillRect(this.left + width * step / steps, height + 1, Math.max(3, width / steps - 1), 3);
    }
  }

  /** @param {number} columns @param {number} rows @returns {Float32Array} the share of its capacity that each bin uses */
  bins(columns, rows) {
    const { plan } = this, { steps, channels, hopDelay, flits, count } = plan.data;
    const rowOf = new Int32Array(channels.length), capacity = new Float64Array(rows), span = new Int32Array(columns);
    this.rows.forEach((channel, i) => {
      rowOf[channel] = Math.floor(i * rows / channels.length);
      capacity[rowOf[channel]] += channels[channel][2];
    });
    const columnOf = Int32Array.from({ length: steps }, (_, s) => Math.floor(s * columns / steps));
    for (const column of columnOf) span[column]++;
    const used = new Float32Array(columns * rows);
    for (let t = 0; t < count; t++) {
      for (let hop = plan.firstHop[t], slot = plan.step[t] + hopDelay; hop < plan.firstHop[t + 1]; hop++, slot += hopDelay) {
        for (let age = 0; age < flits; age++) used[rowOf[plan.hopChannel[hop]] * columns + columnOf[(slot + age) % steps]]++;
      }
    }
    return used.map((uses, i) => uses / capacity[Math.floor(i / columns)] / span[i % columns]);
  }

  /** @param {CanvasRenderingContext2D} pen @param {boolean} mark */
  drawCells(pen, mark) {
    const [width, height] = this.area, { steps } = this.plan.data, { left } = this, { RIGHT } = HeatMap;
    const columns = Math.min(steps, Math.ceil(width)), rows = Math.min(this.rows.length, Math.ceil(height));
    const shares = this.bins(columns, rows), image = new ImageData(columns, rows);
    const parts = (/** @type {string} */ colour) => colour.match(/\d+/g).map(Number);
    for (let row = 0; row < rows; row++) {
      const first = this.rows[Math.ceil(row * this.rows.length / rows)];
      const ink = mark && this.cut.has(first) ? theme['cut-strong'] : theme.accent, [idle, busy] = [theme.soft, ink].map(parts);
      let total = 0;
      for (let i = row * columns; i < (row + 1) * columns; i++) {
        for (let k = 0; k < 3; k++) image.data[4 * i + k] = idle[k] + (busy[k] - idle[k]) * shares[i];
        image.data[4 * i + 3] = 255;
        total += shares[i];
      }
      const [top, bottom] = [row, row + 1].map((edge) => Math.round(edge * height / rows));
      pen.fillStyle = theme.soft;
      pen.fillRect(left + width + 10, top, RIGHT - 10, bottom - top);
      pen.fillStyle = ink;
      pen.fillRect(left + width + 10, top, (RIGHT - 10) * total / columns, bottom - top);
    }
    const cells = Object.assign(document.createElement('canvas'), { width: columns, height: rows });
    cells.getContext('2d').putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(cells, left, 0, width, height);
    pen.fillStyle = theme.card;
    for (let s = 1; s < steps && width / steps >= 8; s++) pen.fillRect(Math.round(left + s * width / steps), 0, 1, height);
    for (let row = 1; row < rows && height / rows >= 5; row++) pen.fillRect(left, Math.round(row * height / rows), width + RIGHT, 1);
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxes(pen) {
    const [width, height] = this.area, { steps, channels, layout } = this.plan.data, { left } = this, { RIGHT } = HeatMap, count = this.rows.length;
    Object.assign(pen, { font: `11px ${theme.font}`, fillStyle: theme.note, textAlign: 'center', textBaseline: 'middle' });
    const least = 56 * steps / width, power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
    const every = [1, 2, 5, 10].map((m) => m * power).find((n) => n >= least);
    for (let s = 0; (s + 0.5) * width / steps < width - 8; s += every) pen.fillText(String(s), left + (s + 0.5) * width / steps, height + 11);
    pen.fillText('total use', left + width + 5 + RIGHT / 2, height + 11);
    if (layout.labelsBelow) return;
    pen.textAlign = 'right';
    for (let row = Math.floor(6 * count / height); (row + 0.5) * height / count < height - 4; row += Math.ceil(15 * count / height)) {
      const [from, to] = channels[this.rows[row]];
      pen.fillText(`${layout.labels[from]} → ${layout.labels[to]}`, left - 8, (row + 0.5) * height / count, left - 8);
    }
  }
}

