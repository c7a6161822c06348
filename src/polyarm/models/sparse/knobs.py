from polyarm.core.state import State

D = dict(
    ODDS=2.0,
    CROWD=3.0,
    NAME=0.8,
    CLIP=4.0,
    COARSE=1.5,
    FINE=0.4,
    PC=0.4,
    PF=0.15,
    PE=0.1,
    PV=1.0,
    SLAB=0.6,
    DECAY=0.5,
    MATCH=0.3,
    ETA=0.4,
    LEAK=0.08,
    ETA0=0.4,
    LEAK0=0.02,
    MEM=10.0,
    PRUNE=1e-3,
    Z=1.0,
    TEMP=0.1,
    KAPPA=0.39,
    REL=0.0,
    CLAMP=20.0,
    MINRATE=-18.0,
    ZL=0.0,
    TEMPER=1.0,
    BIAS=16.0,
    A=0.0,
    B=0.0,
    C=0.0,
    E=0.0,
    F=0.0,
)
NOW = dict(D)


class Knobs(State):
    def __init__(self):
        for k, v in NOW.items():
            setattr(self, k, float(v))
