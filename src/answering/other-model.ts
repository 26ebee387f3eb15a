import { DEFAULT_MODEL } from '../core/options.js';
import { quote } from '../core/wording.js';
import { BUNDLED, CATALOGUE } from '../store/catalogue.js';

const LONGEST_NAME = 256;

/** A request's `model` chooses nothing. Most names, such as clients' defaults, claim no model and get no warning. */
export function otherModelWarning(asked: string, served: string): string | undefined {
  if (asked === DEFAULT_MODEL || asked.length > LONGEST_NAME) return undefined;
  const wanted = modelsCalled(asked);
  if (wanted.length === 0) return undefined;
  const running = modelsCalled(served);
  // A folder of the user's own is known only by its name, such as "my-kev-0.8b".
  const isRunning = (name: string): boolean =>
    running.length > 0 ? running.includes(name) : bare(served).includes(bare(name));
  if (wanted.some(isRunning)) return undefined;
  return `model is ${quote(asked)}, but ${quote(served)} answered; a request cannot choose the model, so load that one, or leave the field out`;
}

/** The models that have this as their name, repository, package or snapshot folder. */
function modelsCalled(given: string): string[] {
  const all = CATALOGUE.map((entry) => [entry.name, entry.repo, entry.package, entry.revision]);
  return [...all, ...Array.from(BUNDLED.keys(), (name) => [name])]
    .filter((names) => names.map(bare).includes(bare(given)))
    .map(([name]) => name as string);
}

/** Without its owner, revision, ollama's tag, case and punctuation. */
function bare(name: string): string {
  return name.toLowerCase().replace(/@.*|:latest$|\.mlpackage$|^[^@]*\/|[^a-z\d]/g, '');
}
