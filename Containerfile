# Any image with Python 3.11 or later will do: --build-arg BASE=IMAGE
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
USER 0
WORKDIR /source
COPY LICENSE MANIFEST.in README.md pyproject.toml setup.cfg setup.py ./
COPY tools/man_page.py tools/
COPY kubectl_ocpcheck kubectl_ocpcheck
RUN python3 -m venv /opt/ocpcheck && /opt/ocpcheck/bin/pip install --no-cache-dir .

FROM ${BASE}
COPY --from=build /opt/ocpcheck /opt/ocpcheck
ENV PATH=/opt/ocpcheck/bin:${PATH}
# A number, so that runAsNonRoot can verify it. OpenShift replaces it with a uid of its own.
USER 65534
ENTRYPOINT ["ocpcheck"]
CMD ["--help"]
