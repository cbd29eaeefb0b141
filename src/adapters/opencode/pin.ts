// Works out which conversation one OpenCode process shows. Its API says only which ones are at work.
import { basename, join } from 'node:path';
import type { Json } from '../../core/json.ts';
import { unspaced } from '../../core/text.ts';
import type { Screen } from '../../system/screen.ts';
import { type AgentProcess, optionValue, type PaneView, programOf } from '../cli.ts';
import { number, object, objects, string } from '../json.ts';
import { lettersOf, onlyOne } from '../menu.ts';
import { Conversation } from './conversation.ts';
import { showsNoConversation } from './screen.ts';
import type { Server } from './server.ts';

const SESSION_ID = /^ses_\w+$/;
const LISTED_SESSIONS = 50;
const COMPARED_SESSIONS = 8;
const COMPARED_LETTERS = 60;
/** The screen follows the API within this time. */
const DRAWING_MS = 1000;

/** The pane's title has the conversation's, cut short if it is long, or no more than "OpenCode" until that has one. */
function hasTitle(session: Json, paneTitle: string): boolean {
  const title = string(session.title);
  if (!paneTitle.startsWith('OC | ')) return paneTitle !== 'OpenCode' || title.startsWith('New session - ');
  return unspaced(title).startsWith(unspaced(paneTitle.slice('OC | '.length).replace(/(\.\.\.|…)$/, '')));
}

export class OpenCodePin {
  conversation: Conversation | undefined;
  source = 'none yet: it has no conversation';
  #busyAt = 0;
  /** This is the pane's title when the conversation was last compared with it. */
  #checkedTitle: string | undefined;

  constructor(
    private readonly subject: AgentProcess,
    private readonly server: Server,
  ) {
    const { known, process } = subject;
    const named = optionValue(programOf(process).args, ['-s', '--session'], /\w+/);
    if (known.log) this.#pin(basename(known.log, '.jsonl'), 'it was known to the last supervisor');
    else if (named) this.#pin(named, 'its command line names the conversation');
  }

  /** `busy` has the ids of the conversations that are at work in this process, sub-agents' among them. */
  async update(busy: string[], { screen, pane, lookedAt, now }: PaneView): Promise<void> {
    if (busy.length > 0) {
      this.#busyAt = now;
      if (!busy.includes(this.conversation?.id ?? '')) await this.#pinFirstOf(busy);
    } else if (screen && lookedAt > this.#busyAt + (this.conversation ? DRAWING_MS : 0)) {
      if (showsNoConversation(screen)) this.#pin(undefined, 'none yet: it has no conversation');
      else if (!this.conversation || pane.title !== this.#checkedTitle) await this.#search(screen, pane.title);
    }
  }

  #pin(id: string | undefined, source: string): void {
    const { copiesFolder } = this.subject;
    if (id === this.conversation?.id) return;
    this.source = source;
    // The id becomes part of a path and of a request.
    this.conversation =
      id && SESSION_ID.test(id) ? new Conversation(id, copiesFolder && join(copiesFolder, `${id}.jsonl`)) : undefined;
  }

  async #pinFirstOf(busy: string[]): Promise<void> {
    for (const id of busy.filter((each) => SESSION_ID.test(each))) {
      const { parentID } = object(await this.server.get(`/session/${id}`));
      if (!parentID) return this.#pin(id, 'its API said that this conversation was at work');
    }
  }

  /** A conversation that was opened from its list, or that ran while no supervisor did, was never seen at work. */
  async #search(screen: Screen, title: string): Promise<void> {
    const listed = objects(await this.server.get(`/session?roots=true&limit=${LISTED_SESSIONS}`));
    const titled = listed.filter((session) => hasTitle(session, title) && SESSION_ID.test(string(session.id)));
    this.#checkedTitle = title;
    if (titled.some(({ id }) => id === this.conversation?.id) || (this.conversation && !title.startsWith('OC | '))) return;
    const latest = titled
      .sort((a, b) => number(object(b.time).updated) - number(object(a.time).updated))
      .slice(0, COMPARED_SESSIONS);
    const ids = latest.map(({ id }) => string(id));
    const found = (title.startsWith('OC | ') ? onlyOne(ids) : undefined) ?? onlyOne(await this.#shownAmong(ids, screen));
    this.#pin(found, found ? 'it alone has what its pane shows' : 'none: several conversations could be the one that shows');
  }

  async #shownAmong(ids: string[], screen: Screen): Promise<string[]> {
    const shown = lettersOf(screen.lines.join(''));
    const matches: string[] = [];
    for (const id of ids) {
      const candidate = new Conversation(id, undefined);
      await candidate.update(this.server);
      const prompt = lettersOf(candidate.transcript.lastPrompt ?? '').slice(0, COMPARED_LETTERS);
      if (prompt !== '' && shown.includes(prompt)) matches.push(id);
    }
    return matches;
  }
}
