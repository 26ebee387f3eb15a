import { Chain, LINK } from '../../../engine/onnx/chain.js';
import type { PortableOptions } from '../../../engine/onnx/serve-programs.js';
import { type OnnxModel, Session } from '../../../engine/onnx/session.js';
import type { Blocks } from './blocks.js';

/** Each of Kev 0.8B's then reads 85 MB of weights. */
const LINKS = 12;

/** Says which layers a graph holds, by their index. */
export type HasLayer = (index: number) => boolean;

export const EVERY_LAYER: HasLayer = () => true;

/** Ends a graph that stops before the last layer. */
export function handOn(blocks: Blocks, hidden: string): OnnxModel {
  blocks.graph.output(LINK.output, 'fp32', hidden);
  return blocks.model();
}

/** A decoder's whole graph, which for interim weights can be split between its layers. */
export function openLayers(
  layerCount: number,
  graphOf: (hasLayer: HasLayer) => OnnxModel,
  options: PortableOptions,
): Promise<Session | Chain> {
  const whole = graphOf(EVERY_LAYER);
  if (options.weights !== 'interim') return Session.create(whole, options);
  const layersALink = Math.ceil(layerCount / LINKS);
  const links = (): OnnxModel[] =>
    Array.from({ length: Math.ceil(layerCount / layersALink) }, (_, link) =>
      graphOf((index) => Math.floor(index / layersALink) === link),
    );
  return Chain.create(whole, links, options, options.files ?? []);
}
