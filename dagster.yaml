# Dagster reads this file from $DAGSTER_HOME or, where that is not set, from the folder that it is started in.
telemetry:
  enabled: false

# Lets the sensor's runs be tried again, as often as sensor.max_retries says.
run_retries:
  enabled: true
