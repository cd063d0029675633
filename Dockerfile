FROM python:3.13-slim

COPY config/requirements.txt /app/requirements.txt
RUN pip install --no-cache-dir --root-user-action=ignore --require-hashes --only-binary=:all: -r /app/requirements.txt

COPY jobs /app/jobs
# The checkout may be private to its owner, and the image runs as whoever owns the user's folders.
RUN python -m compileall -q /app/jobs \
 && chmod -R a+rX /app \
 && printf '#!/usr/local/bin/python\nfrom jobs.cli.main import main\nmain()\n' > /usr/local/bin/dsh-keeper \
 && chmod 755 /usr/local/bin/dsh-keeper

WORKDIR /app
ENV PYTHONPATH=/app \
    PYTHONDONTWRITEBYTECODE=1 \
    HOME=/nonexistent \
    DSH_KEEPER_IMAGE=1 \
    KEEPER_DATA_DIR=/data \
    KEEPER_STATE_FILE=/data/state.json \
    KEEPER_HTTP_HOST=0.0.0.0

EXPOSE 8770
HEALTHCHECK --interval=60s --timeout=10s --start-period=30s CMD ["dsh-keeper", "health"]
ENTRYPOINT ["dsh-keeper"]
CMD ["serve"]
