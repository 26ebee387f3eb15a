import { type Answer, answerTo, type DecisionReply } from '../answers.js';
import type { Asked } from '../form.js';
import { Bar, Notice, Passage } from '../parts.js';
import { percent } from '../words.js';
import { OrderTest } from './order-test.js';

export interface Decided {
  /** The request, which tells whether these answers are still the form's. */
  readonly body: string;
  readonly stateJson: string;
  readonly questions: readonly Asked[];
  readonly reply: DecisionReply;
}

export function Results({ decided, isStale }: { decided: Decided; isStale: boolean }) {
  const { stateJson, questions, reply, body } = decided;
  return (
    <>
      {isStale && (
        <Notice kind="warning">Out of date: the text or the questions have changed. Press Decide again.</Notice>
      )}
      <div class={isStale ? 'stack stale' : 'stack'} key={body}>
        {/^"(\s|\\[nrt])*"$/.test(stateJson) && (
          <Notice kind="warning">The text is empty, so these answers come from the questions’ wording alone.</Notice>
        )}
        {reply.warnings?.map((warning) => (
          <Notice key={warning} kind="warning">
            Warning: {warning}
          </Notice>
        ))}
        {questions.map((question) => (
          <article key={question.key} class="card answer">
            <AnswerView question={question} answer={answerTo(question, reply)} />
            {question.type === 'choice' && !isStale && <OrderTest question={question} stateJson={stateJson} />}
          </article>
        ))}
      </div>
    </>
  );
}

function AnswerView({ question: { title, choices }, answer }: { question: Asked; answer: Answer }) {
  const { shares, top, isTaught, needsReview, passage } = answer;
  return (
    <>
      <h3 dir="auto">{title}</h3>
      <p class="verdict">
        <bdi class="winner">{choices[top]}</bdi>
        {isTaught && <span class="chip good">taught</span>}
        {needsReview && <span class="chip unsure">a person should check this</span>}
      </p>
      <div class="shares">
        {choices.map((name, at) => (
          <div key={name} class={at === top ? 'top' : undefined}>
            <bdi>{name}</bdi>
            <Bar share={shares[at] as number} />
            <span class="share">{percent(shares[at] as number)}</span>
          </div>
        ))}
      </div>
      <Passage text={passage} />
    </>
  );
}
