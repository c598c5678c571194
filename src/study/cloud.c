#include "study/cloud.h"

#include <math.h>

static void factorise(kz_cloud *cloud) {
    for (int i = 0; i < cloud->dimensions; i++)
        for (int j = 0; j <= i; j++) {
            double rest = cloud->root[i][j];
            for (int k = 0; k < j; k++)
                rest -= cloud->root[i][k] * cloud->root[j][k];
            cloud->root[i][j] = j < i ? rest / cloud->root[j][j]
                                      : sqrt(fmax(rest, 1e-9 * cloud->root[i][i]) + 1e-24);
        }
}

void kz_cloud_measure(kz_cloud *cloud, const double *points, const double *weights, int count,
                      int dimensions) {
    *cloud = (kz_cloud){.dimensions = dimensions};
    double total = 0;
    for (int n = 0; n < count; n++)
        total += weights ? weights[n] : 1;
    for (int n = 0; n < count; n++)
        for (int i = 0; i < dimensions; i++)
            cloud->mean[i] +=
                (weights ? weights[n] : 1) / total * points[(size_t)n * dimensions + i];
    for (int n = 0; n < count; n++) {
        const double *point = points + (size_t)n * dimensions;
        double share = (weights ? weights[n] : 1) / total;
        for (int i = 0; i < dimensions; i++)
            for (int j = 0; j <= i; j++)
                cloud->root[i][j] +=
                    share * (point[i] - cloud->mean[i]) * (point[j] - cloud->mean[j]);
    }
    factorise(cloud);
}

void kz_cloud_whiten(const kz_cloud *cloud, double *offset) {
    for (int i = 0; i < cloud->dimensions; i++) {
        for (int j = 0; j < i; j++)
            offset[i] -= cloud->root[i][j] * offset[j];
        offset[i] /= cloud->root[i][i];
    }
}

void kz_cloud_standardise(const kz_cloud *cloud, double *point) {
    for (int i = 0; i < cloud->dimensions; i++)
        point[i] -= cloud->mean[i];
    kz_cloud_whiten(cloud, point);
}

void kz_cloud_colour(const kz_cloud *cloud, double *offset) {
    for (int i = cloud->dimensions - 1; i >= 0; i--) {
        offset[i] *= cloud->root[i][i];
        for (int j = 0; j < i; j++)
            offset[i] += cloud->root[i][j] * offset[j];
    }
}

double kz_cloud_log_volume(const kz_cloud *cloud) {
    double sum = 0;
    for (int i = 0; i < cloud->dimensions; i++)
        sum += log(cloud->root[i][i]);
    return sum;
}
