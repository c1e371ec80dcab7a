from future_energy_env.cli import main

main()
