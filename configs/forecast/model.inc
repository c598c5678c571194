# The spotted lanternfly, year by year: what fit.cfg and forecast.cfg share. See docs/lanternfly.md.

# An individual stands for a colony, and a 10 km cell has room for 20. The posterior replaces the
# fecundity, both scales and the share.
population = {
  capacity = 20;
  fecundity = 28;
  establishment = "suitability";
};

dispersal = (
  # Flight, and short trips on vehicles.
  { kernel = "exponential"; scale = "3.7 km"; start = "anywhere"; },
  # Eggs on goods and trains.
  { kernel = "cauchy"; scale = "60 km"; share = 0.0025; }
);
