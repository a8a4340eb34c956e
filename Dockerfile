FROM python:3.13-slim AS build
COPY core /source/core
COPY plugins /source/plugins
RUN python -m venv /opt/protonkit \
    && /opt/protonkit/bin/pip install --no-cache-dir /source/core /source/plugins/*

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --no-create-home protonkit \
    && install --directory --owner protonkit --group protonkit --mode 700 /data /saved
COPY --from=build /opt/protonkit /opt/protonkit
ENV PATH=/opt/protonkit/bin:$PATH
ENV PROTONKIT_HOME=/data
# Nothing is ever saved inside PROTONKIT_HOME.
ENV XDG_DOWNLOAD_DIR=/saved
USER 10001
VOLUME /data /saved
EXPOSE 8765
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8765/healthz', timeout=5)"]
ENTRYPOINT ["protonkit"]
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "8765"]
