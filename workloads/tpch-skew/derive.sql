-- Gives TPC-H's orders other customers and its line items other offers (rows of partsupp).
-- DuckDB runs it, with integer division. README.md states the distributions.

-- Uniform in [0, 1). MD5 gives the same rows in every release and on any number of threads.
create macro draw(purpose, key) as (md5_number(purpose || key) % 4294967296)::double / 4294967296;
-- Rank r of 1 to `size` has the probability log(1 + 1/r) / log(size + 1), which falls as 1/r.
create macro zipf(size, uniform) as floor(pow(size + 1, uniform))::bigint;

create view region as from tpch.region;
create view nation as from tpch.nation;
create view part as from tpch.part;
create view supplier as from tpch.supplier;
create view partsupp as from tpch.partsupp;
create view customer as from tpch.customer;

-- As in TPC-H, every third customer orders nothing.
create table buyer as
select c_custkey, n_regionkey as home,
       dense_rank() over (order by c_mktsegment) - 1 as segment,
       row_number() over (partition by c_mktsegment order by draw('buyer', c_custkey), c_custkey)
           as popularity
from customer join nation on n_nationkey = c_nationkey
where c_custkey % 3 <> 0;

create table order_buyer as
with wish as (
    select o_orderkey,
           case when draw('follows the year', o_orderkey) < 0.75 then (year(o_orderdate) + 1) % 5
                else floor(5 * draw('segment', o_orderkey))::bigint end as segment
    from tpch.orders
), choice as (
    select o_orderkey, segment, zipf(size, draw('customer', o_orderkey)) as popularity
    from wish join (select segment, count(*) as size from buyer group by all) using (segment)
)
select o_orderkey, c_custkey, home from choice join buyer using (segment, popularity);

-- A part that is popular in one region is so in all.
create table offer as
select ps_partkey, ps_suppkey, p_retailprice,
       n_regionkey as origin, p_type like 'PROMO%' as promoted,
       row_number() over (partition by origin, promoted
                          order by draw('part', ps_partkey), ps_partkey, ps_suppkey) as popularity
from partsupp
join part on p_partkey = ps_partkey
join supplier on s_suppkey = ps_suppkey
join nation on n_nationkey = s_nationkey;

create table line_offer as
with wish as (
    select l_orderkey, l_linenumber, l_orderkey * 8 + l_linenumber as line,
           case when draw('buys at home', line) < 0.75 then home
                else floor(5 * draw('region', line))::bigint end as origin,
           draw('promoted', line) < if(month(l_shipdate) >= 9, 0.4, 0.05) as promoted
    from tpch.lineitem join order_buyer on o_orderkey = l_orderkey
), choice as (
    select wish.*, zipf(size, draw('offer', line)) as popularity
    from wish
    join (select origin, promoted, count(*) as size from offer group by all) using (origin, promoted)
)
select l_orderkey, l_linenumber, ps_partkey, ps_suppkey, p_retailprice
from choice join offer using (origin, promoted, popularity);

create view lineitem as
select original.* replace (
    ps_partkey as l_partkey,
    ps_suppkey as l_suppkey,
    (l_quantity::integer * p_retailprice)::decimal(15, 2) as l_extendedprice)
from tpch.lineitem as original join line_offer using (l_orderkey, l_linenumber)
order by l_orderkey, l_linenumber;

create view orders as
with total as (
    select l_orderkey as o_orderkey,
           sum(l_extendedprice * (1 - l_discount) * (1 + l_tax))::decimal(15, 2) as price
    from lineitem
    group by all
)
select original.* replace (c_custkey as o_custkey, price as o_totalprice)
from tpch.orders as original join order_buyer using (o_orderkey) join total using (o_orderkey)
order by o_orderkey;
