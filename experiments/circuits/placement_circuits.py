"""The public circuits of the placement experiments, from the folder given as `--data`."""

from pathlib import Path

from teacher_problems.placement import Placement

FILES = {
    "fract": "mcnc-netlists/fract.txt",
    "primary1": "mcnc-netlists/primary1.txt",
    "primary1-sized": "primary1/primary1.nf.WS02.aux",
    "struct": "mcnc-netlists/struct.txt",
    "industry1": "mcnc-netlists/industry1.txt",
    "biomed": "mcnc-netlists/biomed.txt",
    "ibm01": "ibm01/ibm01-cu85.aux",
    "industry2": "mcnc-netlists/industry2.txt",
}


def add_data_option(parser):
    parser.add_argument(
        "--data", type=Path, required=True, help="with the paths in FILES; see docs/placement.md"
    )


def read_circuit(data, name):
    return Placement().read(data / FILES[name])[0].with_central_pins()
