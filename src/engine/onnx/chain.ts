import { statSync } from 'node:fs';
import type { Tensor, Tensors } from '../../core/tensor.js';
import { type OnnxModel, Session, type SessionPlan } from './session.js';

/** Each link of a chain but the last gives `next`, which the following one takes as `hidden`. */
export const LINK = { input: 'hidden', output: 'next' } as const;

/**
 * A graph on streamed weights that can make room for their packed copy. A session keeps every page of the weight file
 * that it has read. So once the graph is split into links, each link's session is renewed after its run, and only one
 * link's weights are in memory at a time.
 */
export class Chain {
  private sessions: Session[] = [];
  private links: readonly OnnxModel[] = [];
  private readonly firstStamp: string;

  private constructor(
    private readonly makeLinks: () => OnnxModel[],
    private readonly plan: SessionPlan,
    private readonly files: readonly string[],
  ) {
    this.firstStamp = this.stamp();
  }

  /** `files` are all that the graph reads. */
  static async create(
    whole: OnnxModel,
    makeLinks: () => OnnxModel[],
    plan: SessionPlan,
    files: readonly string[],
  ): Promise<Chain> {
    const chain = new Chain(makeLinks, plan, files);
    chain.sessions = [await Session.create(whole, plan)];
    return chain;
  }

  async split(): Promise<void> {
    const links = this.makeLinks();
    const sessions = await this.renewed(this.sessions, links);
    if (sessions !== this.sessions) [this.sessions, this.links] = [sessions, links];
  }

  /** Gives every output. */
  async run(inputs: Tensors): Promise<Tensors> {
    const outputs: Record<string, Tensor> = { [LINK.output]: inputs[LINK.input] as Tensor };
    for (const [index, session] of this.sessions.entries()) {
      Object.assign(outputs, await session.run({ ...inputs, [LINK.input]: outputs[LINK.output] as Tensor }));
      const link = this.links[index];
      if (link) this.sessions.splice(index, 1, ...(await this.renewed([session], [link])));
    }
    return outputs;
  }

  release(): Promise<void> {
    return releaseAll(this.sessions);
  }

  /** Once the files have changed, only the old sessions have the weights that were loaded, so they stay. */
  private async renewed(old: Session[], models: readonly OnnxModel[]): Promise<Session[]> {
    const made = await Promise.all(models.map((model) => Session.create(model, this.plan).catch(() => undefined)));
    const fresh = made.filter((session) => session !== undefined);
    const isSound = fresh.length === models.length && this.stamp() === this.firstStamp;
    await releaseAll(isSound ? old : fresh);
    return isSound ? fresh : old;
  }

  private stamp(): string {
    return String(this.files.map(identityOf));
  }
}

async function releaseAll(sessions: readonly Session[]): Promise<void> {
  for (const session of sessions) await session.release();
}

function identityOf(path: string): string {
  try {
    const { ino, ctimeNs } = statSync(path, { bigint: true });
    return `${ino}:${ctimeNs}`;
  } catch {
    return 'gone';
  }
}
