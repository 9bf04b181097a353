# docker build -t sparsedoc .                          NVIDIA GPUs
# docker build -t sparsedoc --build-arg DEVICE=cpu .   CPU only
# This Python only starts ./run, whose environment has its own.
FROM python:3.15-slim

ARG DEVICE=cuda
# The solver must be told which CUDA the driver offers, because a build sees no GPU.
ARG CONDA_OVERRIDE_CUDA=12.9
ENV SPARSEDOC_DEVICE=${DEVICE} \
    SPARSEDOC_HOME=/opt/environment \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

WORKDIR /opt/sparsedoc
COPY . .
RUN CONDA_OVERRIDE_CUDA=${CONDA_OVERRIDE_CUDA} HOME=/tmp/build ./run python train_net.py --help \
    && rm -rf /tmp/build /opt/environment/micromamba \
    && chmod -R a+rX /opt/sparsedoc \
    && useradd --create-home --uid 1000 sparsedoc \
    && install -d -o sparsedoc -g sparsedoc /data /work /work/output

# An id given with --user has no entry in /etc/passwd, so no name and no home. PyTorch needs the first
# and Matplotlib the second. Downloads are cached in the output volume, which that id can write to.
ENV PATH=/opt/environment/${DEVICE}/bin:${PATH} \
    USER=sparsedoc \
    HOME=/tmp \
    DETECTRON2_DATASETS=/data \
    XDG_CACHE_HOME=/work/output/.cache \
    FVCORE_CACHE=/work/output/.cache/weights
USER 1000
WORKDIR /work
VOLUME ["/data", "/work/output"]
ENTRYPOINT ["python", "/opt/sparsedoc/train_net.py"]
CMD ["--help"]
