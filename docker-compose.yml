# A cluster on one machine: see docs/clusters.md.
#   docker compose build
#   docker compose up --detach --scale worker=4 scheduler worker
#   docker compose run --rm driver
x-simlab: &simlab
  image: simlab:local
  pull_policy: never
  init: true

services:
  scheduler:
    <<: *simlab
    # Only one service builds the image: several that write one tag at once can fail.
    build: .
    command: >-
      dask scheduler --host ${SCHEDULER_HOST:-scheduler} --port ${SCHEDULER_PORT:-8786}
      --dashboard-address ${SCHEDULER_HOST:-scheduler}:${DASHBOARD_PORT:-8787}
    # Whoever reaches a scheduler can run code on its workers.
    ports:
      - 127.0.0.1:${SCHEDULER_PORT:-8786}:${SCHEDULER_PORT:-8786}
      - 127.0.0.1:${DASHBOARD_PORT:-8787}:${DASHBOARD_PORT:-8787}

  worker:
    <<: *simlab
    command: >-
      dask worker tcp://${SCHEDULER_HOST:-scheduler}:${SCHEDULER_PORT:-8786}
      --interface ${WORKER_INTERFACE:-eth0} --nthreads 1
      --no-dashboard --dashboard-address 127.0.0.1:0
    depends_on: [scheduler]
    deploy:
      replicas: 2
    volumes:
      - results:/results

  driver:
    <<: *simlab
    command: >-
      simlab run ${SPEC:-obc_vs_histogram} --out ${STORE:-/results/study.zarr}
      --scheduler tcp://${SCHEDULER_HOST:-scheduler}:${SCHEDULER_PORT:-8786}
    # Not on the workers, or `run driver` would scale them back to `replicas`.
    depends_on: [scheduler]
    volumes:
      - results:/results

volumes:
  results:
