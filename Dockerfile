# The server and its workers. This file has not been built with Docker: see docs/server.md.
FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/memtend \
    && /opt/memtend/bin/pip install --no-cache-dir --constraint constraints.txt '.[server,llm,postgres]'

FROM python:3.13-slim
# The checks that read a repository's history need git.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data --create-home memtend
COPY --from=build /opt/memtend /opt/memtend
ENV PATH=/opt/memtend/bin:$PATH MEMTEND_HOME=/data/memtend
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8765
ENTRYPOINT ["memtend"]
CMD ["serve", "--host", "0.0.0.0"]
