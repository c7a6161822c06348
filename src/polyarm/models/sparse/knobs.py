from polyarm.core.state import State

D = dict(
    ODDS=3.9,
    CROWD=3.0,
    NAME=0.8,
    CLIP=4.0,
    COARSE=1.5,
    FINE=0.4,
    PC=0.4,
    PF=0.05,
    PE=0.03,
    PV=1.0,
    SLAB=0.99,
    DECAY=1,
    MATCH=0.3,
    ETA=0.4,
    LEAK=0.03,
    ETA0=0.4,
    LEAK0=0.02,
    MEM=40,
    PRUNE=1e-3,
    Z=1.0,
    TEMP=0.13,
    KAPPA=0.3,
    REL=0.0,
    CLAMP=20.0,
    MINRATE=-13,
    ZL=0.0,
    TEMPER=0.5,
    BIAS=16.0,
    MAXRATE=-4.,
    FLOOR=0.02,UN=1.,KP=0.3,OFF=0.005,MOSS=0,
    A=0.0,
    B=1.0,
    C=1.0,
    E=1,
    F=0.0,
)
NOW = dict(D)


class Knobs(State):
    def __init__(self):
        for k, v in NOW.items():
            setattr(self, k, float(v))
