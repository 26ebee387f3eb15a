"""head.py as Core ML operations, for one state and one question."""

from typing import NamedTuple

from coremltools.converters.mil import Builder as mb

from tools.starter.graph_layers import Var, dots, half, linear, mask_bias, row_sums, scaled, swap, total
from tools.starter.topic.encoder import NORM_EPSILON
from tools.starter.topic.head import COSINE_SCALE, LOOKUP_WIDTH, READING_WIDTH, UNIT_EPSILON, Head


class Members(NamedTuple):
    """Which tokens belong to each segment: 0/1, [1, segments, tokens]."""

    state: Var
    instruction: Var
    options: Var


class _Summary(NamedTuple):
    meaning: Var
    focus: Var
    style: Var


def option_logits(head: Head, frozen: Var, tuned: Var, members: Members, used: Var) -> Var:
    """Return [1, options, 1]; `used` has that shape too. Unused slots hold finite numbers with no meaning."""
    salience = swap(linear(head.salience, tuned))
    state, instruction, options = (_summarize(frozen, tuned, salience, member) for member in members)
    token_units = _unit(frozen)
    outside_state = mask_bias(members.state)

    def cosines(texts: _Summary) -> Var:
        nearest_token = mb.reduce_max(x=total(dots(texts.focus, token_units), outside_state), axes=[-1], keep_dims=True)
        columns = [dots(texts.meaning, state.meaning), dots(texts.focus, state.focus), nearest_token]
        return scaled(mb.concat(values=columns, axis=-1), COSINE_SCALE)

    query = scaled(linear(head.lookup_query, instruction.style), LOOKUP_WIDTH**-0.5)
    lookup = dots(query, linear(head.lookup_key, tuned))
    nearness = scaled(dots(instruction.focus, token_units), COSINE_SCALE * 0.5)
    attention = mb.softmax(x=total(lookup, nearness, outside_state), axis=-1)
    gist = linear(head.gist, scaled(state.meaning, COSINE_SCALE))
    reading = scaled(total(linear(head.reading, mb.matmul(x=attention, y=tuned)), gist), READING_WIDTH**-0.5)

    log_length = mb.sub(x=mb.log(x=row_sums(members.state), epsilon=half(0)), y=half(3))
    relevance = linear(head.instruction_mix, mb.concat(values=[cosines(instruction), log_length], axis=-1))
    evidence = total(
        mb.mul(x=mb.sigmoid(x=linear(head.instruction_gate, instruction.style)), y=relevance),
        dots(linear(head.instruction_probe, instruction.style), reading),
    )

    count = mb.reduce_sum(x=used, axes=[1], keep_dims=True)
    share = swap(mb.real_div(x=used, y=count))
    odd_numbers = mb.sub(x=scaled(mb.cumsum(x=used, axis=1), 2), y=half(1))
    place = mb.sub(x=mb.real_div(x=odd_numbers, y=count), y=half(1))
    role_inputs = total(
        linear(head.role_of_option, options.style),
        linear(head.role_of_peers, mb.matmul(x=share, y=options.style)),
        linear(head.role_of_instruction, instruction.style),
        linear(head.role_of_place, mb.concat(values=[place, mb.square(x=place)], axis=-1)),
    )
    role = mb.gelu(x=role_inputs, mode="EXACT")
    question_role = mb.matmul(x=share, y=role)
    level = total(linear(head.level, role), mb.mul(x=mb.sigmoid(x=linear(head.order_gate, question_role)), y=place))
    return total(
        mb.mul(x=mb.sigmoid(x=linear(head.match_gate, question_role)), y=linear(head.option_mix, cosines(options))),
        dots(linear(head.option_probe, options.style), reading),
        mb.mul(x=level, y=evidence),
        linear(head.bias, role),
    )


def _summarize(frozen: Var, tuned: Var, salience: Var, member: Var) -> _Summary:
    bias = mask_bias(member)
    # Softmax gives an even share to each member, and stays finite for an unused slot, which has none.
    even = mb.softmax(x=bias, axis=-1)
    salient = mb.softmax(x=total(salience, bias), axis=-1)
    style = mb.layer_norm(x=mb.matmul(x=even, y=tuned), axes=[-1], epsilon=half(NORM_EPSILON))
    return _Summary(_unit(mb.matmul(x=even, y=frozen)), _unit(mb.matmul(x=salient, y=frozen)), style)


def _unit(vectors: Var) -> Var:
    return mb.mul(x=vectors, y=mb.rsqrt(x=row_sums(mb.square(x=vectors)), epsilon=half(UNIT_EPSILON)))
