"""A window's matrices are small: more BLAS threads only spin, and take cores from other programs."""

import click


def use_one_thread() -> None:
    """Until the command ends. It holds for the libraries that are loaded, so call it after the imports."""
    from threadpoolctl import threadpool_limits

    click.get_current_context().with_resource(threadpool_limits(1))
