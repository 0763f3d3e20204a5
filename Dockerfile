# One image for every service: docker build -t riverlog:dev .

FROM node:22-bookworm-slim AS web
WORKDIR /src
COPY .npmrc package.json package-lock.json tsconfig.base.json ./
COPY sdk sdk
COPY web web
RUN npm ci --ignore-scripts
RUN npm run build

FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY requirements.lock ./
RUN python -m venv /opt/tools \
    && /opt/tools/bin/pip install --no-cache-dir --require-hashes -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY libs libs
COPY services services
COPY cli cli
COPY --from=web /src/services/gateway/riverlog_gateway/static services/gateway/riverlog_gateway/static
# The lock also has the development tools. As a constraint, it gives only what the wheel needs.
RUN /opt/tools/bin/hatchling build --target wheel \
    && python -m venv --without-pip /opt/riverlog \
    && /opt/tools/bin/uv pip install --python /opt/riverlog --no-cache --compile-bytecode \
        --constraint requirements.lock dist/*.whl

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin riverlog
COPY --from=build /opt/riverlog /opt/riverlog
ENV PATH=/opt/riverlog/bin:$PATH
USER 10001:10001
ENTRYPOINT ["riverlog"]
CMD ["--help"]
