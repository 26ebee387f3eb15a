import { statSync } from 'node:fs';
import type { Tensor, Tensors } from '../../core/tensor.js';
import { type OnnxModel, Session, type SessionPlan } from './session.js';

/** Each link of a chain but the last gives `next`, which the following one takes as `hidden`. */
export const LINK = { input: 'hidden', output: 'next' } as const;

/**
 * A graph that is cut into links, which run one after another on streamed weights. A session keeps every page of the
 * weight file that it has read, so each is renewed after its run, and only one link's weights are in memory at a time.
 */
export class Chain {
  private readonly sessions: Session[] = [];
  private readonly firstStamp: string;

  private constructor(
    private readonly links: readonly OnnxModel[],
    private readonly plan: SessionPlan,
    private readonly files: readonly string[],
  ) {
    this.firstStamp = this.stamp();
  }

  /** `files` are the real paths of all that the links read. */
  static async create(links: readonly OnnxModel[], plan: SessionPlan, files: readonly string[]): Promise<Chain> {
    const chain = new Chain(links, plan, files);
    for (const link of links) chain.sessions.push(await Session.create(link, plan));
    return chain;
  }

  /** Gives every output. */
  async run(inputs: Tensors): Promise<Tensors> {
    const outputs: Record<string, Tensor> = { [LINK.output]: inputs[LINK.input] as Tensor };
    for (const [index, session] of this.sessions.entries()) {
      Object.assign(outputs, await session.run({ ...inputs, [LINK.input]: outputs[LINK.output] as Tensor }));
      this.sessions[index] = await this.renewed(session, this.links[index] as OnnxModel);
    }
    return outputs;
  }

  async release(): Promise<void> {
    for (const session of this.sessions) await session.release();
  }

  /** Once the files have changed, only the old session has the weights that were loaded. */
  private async renewed(old: Session, link: OnnxModel): Promise<Session> {
    const fresh = await Session.create(link, this.plan).catch(() => undefined);
    const [kept, dropped] = fresh && this.stamp() === this.firstStamp ? [fresh, old] : [old, fresh];
    await dropped?.release();
    return kept;
  }

  private stamp(): string {
    return String(this.files.map(identityOf));
  }
}

function identityOf(path: string): string {
  try {
    const { ino, ctimeNs } = statSync(path, { bigint: true });
    return `${ino}:${ctimeNs}`;
  } catch {
    return 'gone';
  }
}
