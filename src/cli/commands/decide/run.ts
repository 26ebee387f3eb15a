import { KevError } from '../../../core/errors.js';
import { writeJson } from '../../../core/json/write.js';
import { resultJson } from '../../../core/response.js';
import { formatCount } from '../../../core/wording.js';
import { notice } from '../../../loading/notice.js';
import { Decider } from '../../../runtime/decider.js';
import { checkLoadOptions } from '../../../runtime/options.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import { openStdout } from '../../output.js';
import { readRequestFile } from '../../read-input.js';

export async function decide({ requestJson, ...flags }: ModelFlags & { requestJson?: string }): Promise<void> {
  if (requestJson === undefined) {
    throw new KevError(
      'invalid_option',
      'nothing to do; give a command or --request-json FILE, as kev-serve --help shows',
    );
  }
  checkLoadOptions(flags);
  // Notices wait for the answer, so that a failure is the only line.
  const notices: string[] = [];
  const onNotice = (message: string): unknown => notices.push(message);
  const json = await readRequestFile(requestJson, onNotice);
  const write = await openStdout(flags);
  const decider = await Decider.load({ ...loadOptionsOf(flags), onNotice }, json);
  try {
    // A crash inside Core ML would lose the notice that warns of it.
    if (decider.info.served_by.engine === 'coreml') for (const message of notices.splice(0)) notice(message);
    const decision = await decider.decide(json);
    if (decision.cut) {
      const [stateTokens, stateTokensUsed] = [decision.stateTokens, decision.cut.stateTokensUsed];
      onNotice(
        `warning: the text was truncated from ${decision.isStateOver ? 'over ' : ''}${formatCount(stateTokens)} to ${formatCount(stateTokensUsed)} tokens, because ` +
          `the model reads ${formatCount(decider.info.max_tokens)} at once; leave --overflow out to read all of it`,
      );
    }
    for (const warning of decision.warnings) onNotice(`warning: ${warning}`);
    for (const message of notices) notice(message);
    await write(`${writeJson(resultJson(decision, decider.info.served_by), 2)}\n`);
  } finally {
    await decider.close();
  }
}
