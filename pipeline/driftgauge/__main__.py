from driftgauge.cli import main

main(prog_name="driftgauge")
