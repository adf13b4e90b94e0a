FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
RUN python -m venv /opt/driftgauge
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY schemas schemas
COPY pipeline pipeline
RUN /opt/driftgauge/bin/pip install --no-cache-dir --constraint constraints.txt ".[files,s3]"

FROM base
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/driftgauge driftgauge \
    && install -d -o driftgauge -g driftgauge /var/lib/driftgauge /var/lib/driftgauge/store
COPY --from=build /opt/driftgauge /opt/driftgauge
# OpenBLAS would start a thread for each of the node's cores, whatever the container may use.
ENV PATH=/opt/driftgauge/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    OMP_NUM_THREADS=1 \
    DRIFTGAUGE_STORE=/var/lib/driftgauge/store
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
EXPOSE 8050 9464
ENTRYPOINT ["driftgauge"]
CMD ["--help"]
