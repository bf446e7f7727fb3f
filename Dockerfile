# The moderation service, on the slim package. UNTESTED: no Docker engine has built or run this file.
#
#   docker build --tag conceptx-api .
#   docker run --name conceptx --publish 127.0.0.1:8000:8000 --env CONCEPTX_SERVICE_KEYS conceptx-api
#   docker kill --signal HUP conceptx    # Load a mounted --model or --policy again.
#   docker stop -t 30 conceptx
FROM python:3.11-slim AS build
WORKDIR /source
COPY constraints.txt ./
COPY slim slim
COPY conceptx_hub conceptx_hub
RUN python -m venv /opt/conceptx && /opt/conceptx/bin/pip install --no-cache-dir --constraint constraints.txt ./slim

FROM python:3.11-slim
COPY --from=build /opt/conceptx /opt/conceptx
RUN useradd --create-home --uid 10001 conceptx
USER 10001
ENV PATH=/opt/conceptx/bin:$PATH
EXPOSE 8000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health')"]
# With no shell in between, `docker stop` reaches the service, which finishes the requests in flight.
ENTRYPOINT ["conceptx", "api", "--host", "0.0.0.0"]
