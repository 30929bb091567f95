"""Learn which vertex to branch on. Copy this file and change the graphs or the formula."""

from functools import partial

from teacher import Formula, Space, Subdomain, learn
from teacher_problems.vertex_cover import VARIABLES, VertexCover, random_graph

NODE_LIMIT = 50_000


class SparseCover(VertexCover):
    space = Space({"priority": Formula(VARIABLES, default="l", max_size=11, use="choice")})

    def subdomains(self):
        return [
            Subdomain("sparse", partial(random_graph, 90, 0.08, NODE_LIMIT)),
            Subdomain("medium", partial(random_graph, 70, 0.2, NODE_LIMIT)),
            Subdomain("larger", partial(random_graph, 95, 0.12, NODE_LIMIT), role="test"),
        ]


if __name__ == "__main__":
    study = learn(SparseCover(), budget=5000, seed=1)
    print(study)
    print(study.best["priority"].c("priority"))
