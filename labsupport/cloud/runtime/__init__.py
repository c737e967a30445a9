"""What every service runs on: the engine, the clock, the gateway, the trace, ids and faults."""
