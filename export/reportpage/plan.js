'use strict';
// The plan, unpacked into flat arrays. A transfer is an index into them.

/**
 * @typedef {[number, number]} Point
 * @typedef {{path: string, tail: Point, head: Point, heading: Point, lane: Point}} Track
 * @typedef {{size: Point, nodes: Point[], labels: string[], labelsBelow: boolean, tracks: Track[], missing: string, wraps: boolean}} Layout
 * @typedef {object} Data What report.go writes.
 * @property {string} unit "step" or "slot"
 * @property {Layout} layout
 * @property {number} radius
 * @property {string[]} palette
 * @property {?string[]} names
 * @property {('rank'|'router'|'failed')[]} roles
 * @property {number[]} ranks each rank's node
 * @property {[number, number, number][]} channels from, to and capacity, sorted
 * @property {number} hopDelay
 * @property {number} flits
 * @property {?number[]} cut the channels that set the bound
 * @property {?number[]} side the nodes on one side of the cut
 * @property {number} steps
 * @property {number} count the number of transfers
 * @property {number} hops
 * @property {string} packed see packTransfers
 */

/** The origin or target of a message that has none. */
const NONE = -1;

class Plan {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    const column = () => new Int32Array(data.count);
    this.origin = column();
    this.target = column();
    this.chunk = column();
    this.step = column();
    this.look = new Uint8Array(data.count);
    /** The transfers of step s are firstOfStep[s] up to firstOfStep[s + 1]; likewise the hops of a transfer. */
    this.firstOfStep = new Int32Array(data.steps + 1);
    this.firstHop = new Int32Array(data.count + 1);
    this.hopChannel = new Int32Array(data.hops);
    this.longest = 0;
    this.unpack();
    /** The share of each channel's capacity that the whole plan uses. */
    this.load = new Float64Array(data.channels.length);
    for (const channel of this.hopChannel) this.load[channel]++;
    data.channels.forEach(([, , capacity], c) => { this.load[c] *= data.flits / capacity / Math.max(1, data.steps); });
    this.capacity = data.channels.reduce((sum, [, , capacity]) => sum + capacity, 0);
  }

  unpack() {
    const { channels, steps, packed } = this.data;
    const firstOut = new Int32Array(this.data.roles.length);
    for (let c = channels.length - 1; c >= 0; c--) firstOut[channels[c][0]] = c;
    const bytes = atob(packed);
    let at = 0, t = 0, hop = 0;
    const next = () => {
      for (let value = 0, shift = 0; ; shift += 7) {
        const byte = bytes.charCodeAt(at++);
        value |= (byte & 127) << shift;
        if (!(byte & 128)) return value;
      }
    };
    for (let s = 0; s < steps; s++) {
      for (const end = t + next(); t < end; this.firstHop[++t] = hop) {
        this.step[t] = s;
        this.origin[t] = next() - 1;
        this.target[t] = next() - 1;
        this.chunk[t] = next();
        this.look[t] = next();
        let node = next();
        const hops = next();
        this.longest = Math.max(this.longest, hops);
        for (let k = 0; k < hops; k++, hop++) {
          this.hopChannel[hop] = firstOut[node] + next();
          node = channels[this.hopChannel[hop]][1];
        }
      }
      this.firstOfStep[s + 1] = t;
    }
  }

  /** @param {number} t @returns {Int32Array} the channels of a transfer */
  route(t) { return this.hopChannel.subarray(this.firstHop[t], this.firstHop[t + 1]); }

  /** @param {number} t @returns {number} the sender's node */
  from(t) { return this.data.channels[this.hopChannel[this.firstHop[t]]][0]; }

  /** @param {number} t @returns {number} the receiver's node */
  to(t) { return this.data.channels[this.hopChannel[this.firstHop[t + 1] - 1]][1]; }

  /** @param {number} t @returns {string} */
  colour(t) { return this.data.palette[this.look[t] >> 1]; }

  /** @param {number} t @returns {boolean} */
  reduces(t) { return (this.look[t] & 1) === 1; }

  /** @param {number} node @returns {string} */
  name(node) { return this.data.names?.[node] ?? String(node); }

  /** @param {number} channel @returns {string} */
  channelName(channel) { return this.data.channels[channel].slice(0, 2).map((node) => this.name(node)).join(' → '); }

  /** @param {number} t @returns {string} the name of a transfer's message */
  messageName(t) {
    return `chunk ${this.chunk[t]}` + (this.origin[t] === NONE ? '' : ` from rank ${this.origin[t]}`) +
      (this.target[t] === NONE ? '' : ` for rank ${this.target[t]}`);
  }

  /** @param {number} t @returns {string} a transfer's message and path, on two lines */
  describe(t) {
    const nodes = [this.from(t), ...Array.from(this.route(t), (c) => this.data.channels[c][1])];
    return `${this.reduces(t) ? 'Reduce' : 'Copy'} ${this.messageName(t)}\n${nodes.map((node) => this.name(node)).join(' → ')}`;
  }

  /** @param {number} origin @param {number} target @param {number} chunk @returns {number[]} a message's transfers, in order */
  transfersOf(origin, target, chunk) {
    const found = [];
    for (let t = 0; t < this.data.count; t++) {
      if (this.origin[t] === origin && this.target[t] === target && this.chunk[t] === chunk) found.push(t);
    }
    return found;
  }

  /**
   * Lists who holds which channel during a step. Under TDM these are packets from earlier slots.
   * @typedef {{transfer: number, channel: number, first: boolean, last: boolean, lane: number}} Holding
   * @param {number} now
   * @returns {Holding[]}
   */
  holdings(now) {
    const { steps, hopDelay, flits } = this.data;
    const found = [], lanes = new Int32Array(this.data.channels.length);
    for (let k = 1; k <= this.longest; k++) {
      for (let age = 0; age < flits; age++) {
        const start = (now + steps - (k * hopDelay + age) % steps) % steps;
        for (let t = this.firstOfStep[start]; t < this.firstOfStep[start + 1]; t++) {
          const hop = this.firstHop[t] + k - 1, left = this.firstHop[t + 1] - hop, channel = this.hopChannel[hop];
          if (left > 0) found.push({ transfer: t, channel, first: k === 1, last: left === 1, lane: lanes[channel]++ });
        }
      }
    }
    return found;
  }
}

/**
 * What the reader has chosen to see.
 * @typedef {object} State
 * @property {number} step
 * @property {Holding[]} held the holdings of that step
 * @property {number[]} followed the transfers of the followed message
 * @property {number} node the node whose transfers are singled out, or NONE
 * @property {number} hovered the transfer under the pointer, or NONE
 * @property {boolean} load whether the network shows the total load
 * @property {boolean} mark whether the bottleneck is marked
 */

