# From the repository's root: docker build --file deploy/Dockerfile --tag YOUR_REGISTRY/choicebench:0.1.0 .
FROM python:3.14-slim-bookworm

# LightGBM needs libgomp; KubeRay's health checks use wget.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/choicebench
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY configs configs
COPY datasets datasets
COPY harness harness
COPY learners learners
# For a V100, or a driver older than CUDA 13: --build-arg TORCH_INDEX=https://download.pytorch.org/whl/cu126
ARG TORCH_INDEX=https://pypi.org/simple
# KubeRay submits jobs through Ray's dashboard, which the `default` extra brings.
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" "$(grep '^torch==' requirements.lock)" \
    && pip install --no-cache-dir --constraint requirements.lock . "ray[default]" \
    && useradd --create-home --uid 1000 ray

USER 1000
WORKDIR /home/ray
ENV RAY_USAGE_STATS_ENABLED=0
# Some clusters, such as GKE, mount the driver here and leave it to the image to find it.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64
ENV PATH=/usr/local/nvidia/bin:$PATH
