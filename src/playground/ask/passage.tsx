import { useEffect, useState } from 'preact/hooks';
import { writeJson } from '../../core/json/write.js';
import { type Answer, answerTo, type DecisionReply, SCAN, surenessOf } from '../answers.js';
import { type Asked, questionsJson } from '../form.js';
import { call } from '../server.js';

/** A near tie changes its winner at any edit, so the winner must also lose this much of its probability. */
const LEAST_LOSS = 0.15;

interface Props {
  readonly question: Asked;
  readonly answer: Answer;
  readonly passage: string;
  readonly stateJson: string;
}

/** A scale's answer is a mean over all passages. One of them decided it only if the answer differs without it. */
export function Passage({ question, answer, passage, stateJson }: Props) {
  const [hasDecided, setHasDecided] = useState(question.type !== 'score');
  useEffect(() => {
    if (hasDecided) return;
    const stopper = new AbortController();
    const rest = JSON.stringify(JSON.parse(stateJson), (_, value) =>
      typeof value === 'string' ? value.replace(passage, '') : value,
    );
    const body = `{"state": ${rest}, "questions": ${writeJson(questionsJson([question]))}}`;
    call<DecisionReply>(`v1/systemone${SCAN}`, body, stopper.signal).then(
      (reply) => {
        const { top, shares } = answerTo(question, reply);
        setHasDecided(top !== answer.top && surenessOf(answer) - (shares[answer.top] as number) >= LEAST_LOSS);
      },
      () => undefined,
    );
    return () => stopper.abort();
  }, []);
  if (!hasDecided) return null;
  const isNo = question.type === 'noul' && answer.top === 1;
  return (
    <figure class="passage">
      <figcaption>{isNo ? 'The passage that came nearest to yes' : 'The deciding passage'}</figcaption>
      <blockquote dir="auto">{passage}</blockquote>
    </figure>
  );
}
