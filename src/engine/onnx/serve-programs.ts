import type { ModelDescription, Tensors } from '../../core/tensor.js';
import { type SavedFile, savedOr } from '../../files/saved.js';
import { Constants } from '../../mlpackage/constants.js';
import { type MlPackage, type ProgramPath, readPackage } from '../../mlpackage/package.js';
import type { Weight } from '../../mlpackage/weight.js';
import { serve } from '../../threads/serve.js';
import { type Int8Weight, int8Layout } from './int8-weights.js';
import { Session, type SessionPlan } from './session.js';
import { refuseUnknownOperations, translate } from './translate.js';

// The worker's side of the portable engine. onnxruntime blocks its thread, so all of its work is here.

/** A family's own graph over a package's weights, which runs in place of the package's program. */
export interface FastGraph<Spec, Job, Result> {
  /** Why it cannot stand in for this package, if it cannot. It must compare its answers with the program's. */
  whyNot(constants: Constants, plan: SessionPlan, facts: unknown): Promise<string | undefined>;
  /** All that `open` needs of the package's program. It is plain data, and is saved for later starts. */
  recognise(constants: Constants, facts: unknown): Spec;
  open(
    spec: Spec,
    int8: Map<Weight, Int8Weight>,
    options: PortableOptions,
    facts: unknown,
  ): Promise<{ session: Session; run(job: Job): Promise<Result>; close?(): unknown }>;
}

type AnyFastGraph = FastGraph<unknown, never, unknown>;

/**
 * How a package may run. `fast`: on its family's graph. `unpadded`: its own program on inputs of their real length,
 * which its metadata allows. `faithful`: its own program at its full length.
 */
export type GraphChoice =
  { readonly graph: 'fast' | 'unpadded' } | { readonly graph: 'faithful'; readonly reason: string };

export interface PortableProgram extends ProgramPath {
  readonly isEncoder?: boolean | undefined;
}

export interface PortableOptions extends PortableProgram, SessionPlan {
  /** `unpadded` holds only for a package that allows it. */
  readonly graph: GraphChoice['graph'];
  /** A file from `quantize`, for int8 precision. */
  readonly int8Path?: string | undefined;
  /** For a fast graph, from its family. */
  readonly facts?: unknown;
  /** Where the translation is kept. Reading a package's program takes about as long as a pass. */
  readonly saved?: SavedFile | undefined;
}

const allowsUnpadded = ({ description }: MlPackage): boolean => description.metadata.padding === 'optional';

async function translated(options: PortableOptions) {
  const source = await readPackage(options);
  const isUnpadded = options.graph === 'unpadded' && allowsUnpadded(source);
  const { int8Path, isEncoder } = options;
  const model = translate(source, { freeLength: isUnpadded, int8Path, isEncoder });
  return { model, description: source.description, isUnpadded };
}

async function recognised(fastGraph: AnyFastGraph, options: PortableOptions) {
  const constants = new Constants(await readPackage(options));
  const spec = fastGraph.recognise(constants, options.facts);
  return { spec, int8: int8Layout(constants, options.int8Path), description: constants.source.description };
}

function methodsWith(fastGraph: AnyFastGraph | undefined) {
  let loaded: Awaited<ReturnType<AnyFastGraph['open']>>;
  let lastCall: Promise<unknown> = Promise.resolve();

  /** A call may await between its passes, and the next one must not slip in there. */
  function inTurn<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = lastCall.then(call);
    lastCall = result.catch(() => undefined);
    return result;
  }

  return {
    async chooseGraph({
      threads,
      facts,
      ...program
    }: ProgramPath & Pick<PortableOptions, 'threads' | 'facts'>): Promise<GraphChoice> {
      const source = await readPackage(program);
      refuseUnknownOperations(source);
      if (allowsUnpadded(source)) return { graph: 'unpadded' };
      const plan = { weights: 'streamed', threads } as const;
      const reason = fastGraph
        ? await fastGraph.whyNot(new Constants(source), plan, facts)
        : 'its family has no fast graph';
      return reason === undefined ? { graph: 'fast' } : { graph: 'faithful', reason };
    },

    async quantize({ int8Path, ...program }: PortableProgram & { readonly int8Path: string }): Promise<void> {
      const { writeInt8Weights } = await import('./quantize.js');
      await writeInt8Weights(new Constants(await readPackage(program)), int8Path, program.isEncoder);
    },

    async load(options: PortableOptions): Promise<{ description: ModelDescription; isUnpadded: boolean }> {
      if (fastGraph) {
        const { spec, int8, description } = await savedOr(options.saved, () => recognised(fastGraph, options));
        loaded = await fastGraph.open(spec, int8, options, options.facts);
        return { description, isUnpadded: false };
      }
      const { model, ...facts } = await savedOr(options.saved, () => translated(options));
      const session = await Session.create(model, options);
      loaded = { session, run: (inputs: Tensors) => session.run(inputs) };
      return facts;
    },

    run: (job: unknown): Promise<unknown> => inTurn(() => loaded.run(job as never)),

    unload: (_: undefined): Promise<void> => loaded.session.release().finally(loaded.close),
  };
}

export type PortableWorker = ReturnType<typeof methodsWith>;

/** Makes this worker run packages' own programs, or else a family's fast graph. */
export function servePrograms<Spec>(fastGraph?: FastGraph<Spec, never, unknown>): void {
  serve(methodsWith(fastGraph));
}
