"""Run after lesson 9, in its notebook: `%run -i solutions/9_observing_and_intervening.py`."""

# 1. They depend on each other only in `network`, with nothing given. Observing X_3 blocks the one
# trail, and intervening removes it.
cases = [(net, given) for net in (network, seeded) for given in ([], ["X_3"])]
assert [net.is_dconnected("X_2", "X_4", given) for net, given in cases] == [True, *[False] * 3]


# 2. All three give .69. The only back door out of X_3 goes through X_2, and leads nowhere near day
# 4: nothing confounds a state with what comes after it.
def chance(net, node, value, **evidence):
    answer = VariableElimination(net).query([node], evidence, show_progress=False)
    return answer.get_value(**{node: value})


adjusted = sum(
    chance(network, "W_4_1", "wet", X_3="rain", X_2=day) * chance(network, "X_2", day)
    for day in ("rain", "sun")
)
answers = [adjusted, *(chance(net, "W_4_1", "wet", X_3="rain") for net in (seeded, network))]
assert all(abs(answer - 0.69) < 1e-9 for answer in answers)
