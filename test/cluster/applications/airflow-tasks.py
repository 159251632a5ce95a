"""Runs Airflow tasks side by side, with no scheduler or database, and prints how each ended as the last line.

Reads {task ID: {"operator" or "sensor": its arguments}} as JSON.
"""

import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

from airflow.providers.cncf.kubernetes.operators.spark_kubernetes import SparkKubernetesOperator
from airflow.providers.cncf.kubernetes.sensors.spark_kubernetes import SparkKubernetesSensor
from airflow.sdk import DAG

CLASSES = {"operator": SparkKubernetesOperator, "sensor": SparkKubernetesSensor}


def execute(task):
    # The task instance is Airflow's link to its own API server, and has no part in what reaches Kubernetes.
    instance = Mock(dag_id=dag.dag_id, task_id=task.task_id, map_index=-1, try_number=1)
    try:
        task.execute({"dag": dag, "task": task, "run_id": "test", "ti": instance, "task_instance": instance})
        return "success"
    except Exception as error:
        logging.exception("%s failed", task.task_id)
        return f"{type(error).__name__}: {error}"


with DAG(sys.argv[1]) as dag:
    for task_id, task in json.load(sys.stdin).items():
        [(kind, arguments)] = task.items()
        CLASSES[kind](task_id=task_id, **arguments)

with ThreadPoolExecutor(len(dag.tasks)) as pool:
    print(json.dumps(dict(zip(dag.task_ids, pool.map(execute, dag.tasks)))))
