# The spotted lanternfly, year by year: what fit.cfg and forecast.cfg share. See docs/lanternfly.md.

# An individual stands for a colony, and a 10 km cell has room for 20. The posterior replaces the
# fecundity and the kernels' numbers.
population = {
  capacity = 20;
  fecundity = 3;
  establishment = ("suitability", "suitability");
};

dispersal = (
  # Flight, and short trips on vehicles.
  { kernel = "exponential"; scale = "8 km"; },
  # Eggs on goods and trains.
  { kernel = "cauchy"; scale = "50 km"; share = 0.03; }
);
