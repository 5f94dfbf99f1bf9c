"""A slow, plain SimPy model of the network, to check the engine against.

It shares no code with the package, so that a misreading of the model in one shows up as a
disagreement. It has no randomness: the caller supplies every draw.
"""

from tests.oracle.model import Model


def simulate(spec, world, actions):
    """Run one scenario on given draws and open-loop actions, and return its record.

    spec: a scenario as a dict of bare SI numbers, with every place given as {"at": [...]}. Each
        of its processes has `settings.calls`, a list of [time_s, the name of a call, *arguments].
    world: the draws. What the scenario does not use may be left out. A group's key is
        ("devices" or "stations", its name).
        "arrivals" by [slot][device]: a list of (bits, class or None), perhaps followed by a dict
            of the `cycles_per_bit` and `deadline` drawn.
        "nodes" by [kind][index]: a dict of the `cpu`, `tx_power`, `capacity` and `initial` drawn.
        "trace_tasks" by [group]: such a triple for each task within the run, for what it omits.
        "harvest" by [group][slot][member]: joules, or the exponential factor of an `rf` harvester.
        "fading" by [group][slot][member][link], and then [subcarrier] if each has its own:
            exponential numbers; or "scatter": complex normal ones, with a slot before the first.
        "sight" and "shadowing" by [kind][sender][station]: uniform and standard normal numbers.
        "waypoints" by [group][slot][member]: positions.
        "idle_helpers" by [station]: (time_s, number idle from then on) pairs.
        "spells" by [station]: (time_s, whether it is down from then on) pairs.
    actions: by [slot][device], a dict of mode, link, uplink and the requested amounts. An uplink
        that the link's station does not have counts as None.
    """
    model = Model(spec, world, actions)
    model.env.run(model.env.process(model.run_slots()))
    return model.record()
