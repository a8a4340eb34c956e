"""The flags that every benchmark takes."""

import argparse


def parser(description):
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("--size", choices=["small", "large"], default="small")
    flags.add_argument("--seed", type=int, default=7)
    return flags


def options(description):
    return parser(description).parse_args()
