from tests.kernel.notebooks import last_value


def test_the_clock_of_an_idle_kernel_stands_still_while_its_threads_sleep():
    idle = """
import asyncio, threading, time
sleeper = threading.Thread(target=lambda: [time.sleep(0.1) for _ in range(10)])
sleeper.start()
await asyncio.sleep(1.5)
sleeper.join()
idled = (lab.now - before).total_seconds()
time.sleep(3600)
idled, (lab.now - before).total_seconds()
"""
    start = "import labsupport; lab = labsupport.start('01'); lab.stage('burst'); before = lab.now"
    assert last_value(start, idle) == "(0.0, 3600.0)"


def test_the_kernel_outlives_a_handler_that_spins_in_its_own_cloud_and_in_a_check():
    spin = """
import boto3, labsupport
lab = labsupport.start("01")
given = lab.stage("partial-batch")
lab.deploy(given.function.name, "def handler(event, context):\\n    while True: pass")
answer = boto3.client("lambda").invoke(FunctionName=given.function.name)
"""
    shown = last_value(spin, "answer['FunctionError'], lab.check('partial-batch').diagnosis")
    assert shown == "('Unhandled', 'spins')"
