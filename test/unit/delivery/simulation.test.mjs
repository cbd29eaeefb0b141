// The real courier, protocol and state machine against simulated panes, with faults at every step.
import assert from 'node:assert/strict';
import { withNewProcess } from '../../../src/core/agent/transitions/process.ts';
import { isPending } from '../../../src/core/messages/message.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { acceptMessage } from '../../../src/core/work/protocol.ts';
import { step } from '../../../src/core/agent/step.ts';
import { Courier } from '../../../src/delivery/courier.ts';
import { LedgerTables } from '../../../src/storage/records.ts';
import { anAgent, someFacts } from '../../support/fixtures.mjs';
import { seeded } from '../../support/seeded.mjs';

const SEEDS = 3000;
const MESSAGES = 8;
const FAULTY_TICKS = 60;
const ID = 'mesh/one';
const POLICY = { ...DEFAULT_POLICY, autoRecovery: false };

/** A pane with an agent in it. `fault(name, chance)` says whether something goes wrong just now. */
class Pane {
  log = [];
  /** Prompts that reached a conversation whose log the supervisor does not see. */
  elsewhere = [];
  lost = [];
  birth = 1;
  token = '';
  /** What a person or the CLI has put in the way. */
  obstacle;
  composer = '';
  /** Submitted, and not in the log yet. */
  unlogged;
  /** A tmux call that outlived its caller. */
  orphan;
  changes = 0;
  keepsLog = true;

  constructor(world) {
    this.world = world;
    this.detached = world.random() < 0.5;
  }

  get facts() {
    return someFacts({ log: 'log', detached: this.detached, waiting: this.obstacle === 'dialog' ? 'permission' : undefined });
  }

  tick() {
    const { fault, random, now } = this.world;
    if (this.unlogged?.at <= now) [this.unlogged] = [undefined, this.log.push(this.unlogged.text)];
    if (this.orphan && random() < 0.5) [this.orphan] = [undefined, this.orphan()];
    const obstacle = ['dialog', 'draft', 'copy-mode'].find((name) => fault(name, 0.04));
    if (obstacle !== this.obstacle) [this.obstacle, this.changes] = [obstacle, this.changes + 1];
    if (fault('agent killed', 0.03))
      Object.assign(this, { birth: this.birth + 1, composer: '', unlogged: undefined, changes: this.changes + 1 });
  }

  #takeComposer() {
    const text = this.composer;
    this.composer = '';
    return text;
  }

  #submit() {
    const { fault, now } = this.world;
    [this.unlogged, this.composer] = [{ text: this.composer, at: now + (fault('slow receipt', 0.2) ? 30_000 : 0) }, ''];
  }

  async read() {
    const { world } = this;
    await world.mayDie();
    const [changes, token] = [this.changes, this.token];
    const draft = this.obstacle === 'draft' ? `mine ${this.composer}` : this.composer;
    const guarded = (keys) => {
      if (changes !== this.changes || token !== this.token) return false;
      assert.equal(this.obstacle, undefined, 'keys went into something that was in the way');
      keys();
      return true;
    };
    const reading = {
      facts: this.facts,
      composer: draft ? { kind: 'draft', text: draft } : { kind: 'empty' },
      tmuxHoldReason: this.obstacle === 'copy-mode' ? 'copy-mode' : undefined,
    };
    if (world.fault('pane changes after the read', 0.05)) [this.obstacle, this.changes] = ['dialog', this.changes + 1];
    return {
      ...reading,
      submit: async () => !reading.tmuxHoldReason && guarded(() => this.#submit()),
      paste: async (text, next) => {
        const call = () =>
          guarded(() => {
            [this.token, this.composer] = [next, this.composer + text];
            if (world.fault('paste lost', 0.03)) this.lost.push(this.#takeComposer());
            else if (this.detached && world.fault('conversation moved', 0.05)) this.elsewhere.push(this.#takeComposer());
            else if (!world.fault('Enter swallowed', 0.1)) this.#submit();
          });
        if (world.fault('tmux call outlives its caller', 0.1)) {
          this.orphan = call;
          await world.mayDie(0.5);
          throw new Error('tmux: no answer');
        }
        await world.mayDie();
        const sent = call();
        await world.mayDie();
        return sent;
      },
    };
  }

  marks = async () => ({ log: this.log.length });
  hasReceipt = async ({ id, marks }) => this.log.slice(marks.log).some((text) => text.includes(`[tx ${id}]`));
  async settle(token) {
    if (this.token !== token) this.token = `revoked ${token}`;
    return this.token === token;
  }
}

async function simulate(seed, seen) {
  const random = seeded(seed);
  const disk = [{ agents: [[ID, anAgent(ID, { process: { pid: 1, birth: '1' } })]] }];
  const world = { now: 0, tick: 0, random };
  world.fault = (name, chance) => world.tick < FAULTY_TICKS && random() < chance && Boolean(seen.add(name));
  const pane = new Pane(world);
  const files = [];
  let owner;

  function takeOver() {
    const records = new LedgerTables();
    for (const changes of disk) records.apply(changes);
    records.markStored();
    const messageContext = () => ({ records, meshOf: () => undefined, policy: POLICY, now: world.now });
    function store() {
      if (world.fault('disk full', 0.05)) return false;
      disk.push(records.unstored() ?? {});
      records.markStored();
      return true;
    }
    const courier = new Courier(
      { messageContext, store, restoreFile: () => true, agentPaths: { tx: 'tx', messages: '/' }, log() {} },
      ID,
      pane,
      random,
    );
    const killed = new Promise((resolve) => {
      // A killed process runs no catch block: its caller simply never continues.
      world.mayDie = (chance = 0.08) =>
        world.fault('owner killed', chance) ? (resolve('killed'), new Promise(() => {})) : undefined;
    });
    owner = { records, messageContext, store, courier, killed, awakeSince: world.now };
  }

  async function pass({ records, messageContext, store, courier, awakeSince }) {
    for (const { id, type } of files.filter((file) => !records.delivery(file.id))) {
      acceptMessage(messageContext(), { id, file: id, from: 'user', to: ID, type, headline: id, body: id, vouched: true });
    }
    await courier.checkReceipt();
    const birth = String(pane.birth);
    records.updateAgent(ID, (agent) =>
      agent.process.birth === birth ? agent : { ...withNewProcess(agent, world.now, ''), process: { pid: 1, birth } },
    );
    if (records.agent(ID).task && random() < 0.5)
      acceptMessage(messageContext(), { id: `done-${world.tick}`, from: ID, type: 'task-complete', headline: '', body: '' });
    const clock = { now: world.now, awakeSince };
    records.putAgent(step(records.agent(ID), pane.facts, clock, POLICY).agent);
    await courier.followUp(pane.facts, clock);
    await courier.deliver(pane.facts);
    await world.mayDie(0.03);
    store();
  }

  takeOver();
  for (; world.tick < FAULTY_TICKS || owner.records.deliveries().some(isPending); world.tick += 1) {
    assert.ok(world.tick < 1000, `seed ${seed}: the queue never drained`);
    world.now += 2000;
    if (files.length < MESSAGES && world.tick % 3 === 0)
      files.push({ id: `m${files.length}`, type: random() < 0.5 ? 'task' : 'update' });
    pane.tick();
    if ((await Promise.race([pass(owner), owner.killed])) === 'killed') takeOver();
  }

  const arrived = pane.log.flatMap((text) => [...text.matchAll(/\[tx (\w+)\]/g)].map(([, id]) => id));
  for (const type of ['task', 'update']) {
    const lane = files.filter((file) => file.type === type).map(({ id }) => owner.records.delivery(id));
    const delivered = lane.filter(({ state }) => state === 'delivered').map(({ id }) => id);
    assert.deepEqual(
      arrived.filter((id) => lane.some((delivery) => delivery.id === id)),
      delivered,
      `seed ${seed}`,
    );
    // The only other end is a dead letter: every attempt has failed, or nothing proves where the text went.
    for (const { id, state, attempts } of lane) {
      const copies = (texts) => texts.filter((text) => text.includes(`[tx ${id}]`)).length;
      const unproven = copies(pane.lost) > 0 || pane.detached;
      assert.ok(state === 'delivered' || (state === 'failed' && (attempts === 6 || unproven)), `seed ${seed}`);
      assert.ok(copies([...pane.log, ...pane.elsewhere]) <= 1, `seed ${seed}: ${id} was heard twice`);
    }
  }
}

describe('delivery under faults', () => {
  it(`loses, repeats and reorders nothing in ${SEEDS} seeded runs`, async () => {
    const seen = new Set();
    for (let seed = 1; seed <= SEEDS; seed += 1) await simulate(seed, seen);
    assert.equal(seen.size, 12, `only these faults occurred: ${[...seen].join(', ')}`);
  });
});
