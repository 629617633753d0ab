FROM python:3.13.11-slim-trixie AS base
# Numba files its cache under the processor's model, so name one that every host satisfies.
ENV PATH=/opt/clickflock/bin:$PATH \
    NUMBA_CPU_NAME=generic

FROM base AS build
WORKDIR /src
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
COPY pyproject.toml README.md requirements.lock ./
COPY daemon daemon
# As constraints, the lock gives versions and hashes without bringing in the development tools.
RUN python -m venv --without-pip /opt/clickflock \
 && /opt/uv/bin/uv pip install --python /opt/clickflock --no-cache --compile-bytecode \
    --constraints requirements.lock ".[confluent]"
COPY deploy/docker/compile_kernels.py deploy/docker/read_only_cache.py ./
RUN python compile_kernels.py && cp read_only_cache.py /opt/clickflock/lib/python3*/site-packages/

FROM base
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/clickflock clickflock \
 && install -d -o clickflock -g clickflock /var/lib/clickflock
COPY --from=build /opt/clickflock /opt/clickflock
ENV NUMBA_CACHE_LOCATOR_CLASSES=read_only_cache.Locator \
    CLICKFLOCK_SERVE__LISTEN=0.0.0.0:8470
USER 10001:10001
WORKDIR /var/lib/clickflock
EXPOSE 8470
ENTRYPOINT ["clickflock"]
CMD ["--help"]
